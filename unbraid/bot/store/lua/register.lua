-- Open a channel for messages and copy in its space's opt-outs. ARGV: pairs of author and cut-off.
-- Returns the authors whose messages are still to be erased.
proceed_when_full()
for at = 1, #ARGV, 2 do
  if call('HGET', K.cutoffs, ARGV[at]) ~= ARGV[at + 1] then
    call('HSET', K.cutoffs, ARGV[at], ARGV[at + 1])
    call('SADD', K.erasing, ARGV[at])
  end
end
call('HSET', K.state, 'registered', 1)
call('HDEL', K.state, 'removed')
call('PERSIST', K.state)
return call('SMEMBERS', K.erasing)
