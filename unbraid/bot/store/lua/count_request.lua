-- How many requests a person, ARGV[1], has made in this minute.
proceed_when_full()
local counter = K['requests:' .. ARGV[1]]
local count = call('INCR', counter)
if count == 1 then call('EXPIRE', counter, 60) end
return count
