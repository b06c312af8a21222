-- Take over the entries of workers that fell silent, and forget such workers once they hold none.
-- ARGV: the group, this worker, the silence in ms, the most to take. Returns triples of stream, entry and channel.
proceed_when_full()
local group, taken = ARGV[1], {}
for _, stream in ipairs({'urgent', 'routine'}) do
  redis.pcall('XGROUP', 'CREATE', K[stream], group, 0, 'MKSTREAM')
  for _, pending in ipairs(call('XPENDING', K[stream], group, 'IDLE', ARGV[3], '-', '+', ARGV[4])) do
    local entry = call('XCLAIM', K[stream], group, ARGV[2], ARGV[3], pending[1])[1]
    if entry then table.insert(taken, {stream, entry[1], entry[2][2]}) else call('XACK', K[stream], group, pending[1]) end
  end
  for _, worker in ipairs(call('XINFO', 'CONSUMERS', K[stream], group)) do
    if worker[4] == 0 and worker[6] > 3600e3 then call('XGROUP', 'DELCONSUMER', K[stream], group, worker[2]) end
  end
end
return taken
