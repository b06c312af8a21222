-- How many requests a person, the script's subject, has made in this minute.
proceed_when_full()
local count = call('INCR', K.requests)
if count == 1 then call('EXPIRE', K.requests, 60) end
return count
