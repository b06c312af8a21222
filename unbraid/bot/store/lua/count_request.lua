-- How many requests a person, the script's subject, has made in this minute.
proceed_when_full()
local count = call('INCR', K.requests)
-- It has longer to live only if the clock was set back.
if count == 1 or call('TTL', K.requests) > 60 then call('EXPIRE', K.requests, 60) end
return count
