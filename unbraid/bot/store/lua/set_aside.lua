-- Keep a message, ARGV[2], from the engine, if the lease with token ARGV[1] still holds and the message is unchanged.
local id = ARGV[2]
if call('GET', K.lease) ~= ARGV[1] or call('SISMEMBER', K.spoiled, id) == 1 then return 0 end
proceed_when_full()
call('SADD', K.aside, id)
call('HDEL', K.encodings, id)
return 1
