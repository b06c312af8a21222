-- Keep a message, ARGV[2], from the engine, if the lease with token ARGV[1] still holds and the message is unchanged.
local id = ARGV[2]
if call('GET', K.lease) ~= ARGV[1] or call('SISMEMBER', K.spoiled, id) == 1 then return end
call('SADD', K.aside, id)
call('HDEL', K.encodings, id)
call('HDEL', K.state, 'suspect')
call('HSET', K.state, 'attempts', math.min(3, number(K.state, 'attempts')))
