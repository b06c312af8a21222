-- Take over the entries of workers that fell silent, and forget such workers once they hold none.
-- ARGV: the group, this worker, the silence in ms, the most to take.
-- Returns triples of stream, entry and channel.
local group, worker, silence, most = unpack(ARGV)
proceed_when_full()
local taken = {}
for _, name in ipairs({'urgent', 'routine'}) do
  local stream = K[name]
  redis.pcall('XGROUP', 'CREATE', stream, group, 0, 'MKSTREAM')
  for _, pending in ipairs(call('XPENDING', stream, group, 'IDLE', silence, '-', '+', most)) do
    local entry = call('XCLAIM', stream, group, worker, silence, pending[1])[1]
    if entry then
      table.insert(taken, {name, entry[1], entry[2][2]})
    else
      call('XACK', stream, group, pending[1])
    end
  end
  for _, consumer in ipairs(call('XINFO', 'CONSUMERS', stream, group)) do
    local other, held, idle = consumer[2], consumer[4], consumer[6]
    if held == 0 and idle > 3600e3 then call('XGROUP', 'DELCONSUMER', stream, group, other) end
  end
end
return taken
