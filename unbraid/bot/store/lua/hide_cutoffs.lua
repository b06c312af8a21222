-- Keep a space's opt-outs under keyed hashes, in place of people's ids. ARGV[1]: its secret.
proceed_when_full()
for _, person in ipairs(call('HKEYS', K.cutoffs)) do
  if not is_alias(person) then
    call('HSET', K.cutoffs, alias_of(person, ARGV[1]), call('HGET', K.cutoffs, person))
    call('HDEL', K.cutoffs, person)
  end
end
