-- Open a channel for messages, and copy in its space's opt-outs.
-- ARGV: the space's secret (or empty), the names of the keys that outlive a removal, then pairs of
-- person and cut-off. Returns the people whose messages are still to be erased.
local secret, revived = ARGV[1], ARGV[2]
proceed_when_full()
for at = 3, #ARGV, 2 do
  local person, cutoff = ARGV[at], ARGV[at + 1]
  if call('HGET', K.cutoffs, person) ~= cutoff then
    call('HSET', K.cutoffs, person, cutoff)
    -- One who is known only by an alias opted out before the purge, and has nothing here.
    if not is_alias(person) then
      call('SADD', K.erasing, person)
      correct_posts('@' .. alias_of(person, secret))
    end
  end
end
if secret ~= '' then call('HSET', K.state, 'secret', secret) end
call('HSET', K.state, 'registered', 1)
call('HDEL', K.state, 'removed')
call('PERSIST', K.state)
for name in revived:gmatch('%S+') do call('PERSIST', K[name]) end
return call('SMEMBERS', K.erasing)
