-- Set fields of a registered channel's state. ARGV: pairs of field and value; an empty value clears the field.
if call('HEXISTS', K.state, 'registered') == 0 then return 0 end
proceed_when_full()
for at = 1, #ARGV, 2 do
  if ARGV[at + 1] == '' then call('HDEL', K.state, ARGV[at]) else call('HSET', K.state, ARGV[at], ARGV[at + 1]) end
end
return 1
