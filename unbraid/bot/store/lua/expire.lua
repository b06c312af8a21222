-- Remove up to 500 messages, and all else, from before ARGV[1]. Returns whether there may be more, and the backlog.
proceed_when_full()
local ids = call('ZRANGEBYSCORE', K.order, '-inf', ARGV[1], 'LIMIT', 0, 500)
for _, id in ipairs(ids) do remove(id) end
local tombstones = call('ZRANGEBYSCORE', K.deleted, '-inf', ARGV[1], 'LIMIT', 0, 500)
for _, id in ipairs(tombstones) do
  call('ZREM', K.deleted, id)
  call('HDEL', K.heirs, (id:gsub('^?', '')))
end
call('ZREMRANGEBYSCORE', K.spoke, '-inf', ARGV[1])
if call('HEXISTS', K.state, 'read_from') == 1 and number(K.state, 'read_from') < tonumber(ARGV[1]) then
  call('HSET', K.state, 'read_from', ARGV[1])
end
return {math.max(#ids, #tombstones) == 500 and 1 or 0, unpack(backlog())}
