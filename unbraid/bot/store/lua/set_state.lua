-- Set fields of a registered channel's state. ARGV: pairs of field and value (empty to clear it).
if call('HEXISTS', K.state, 'registered') == 0 then return 0 end
proceed_when_full()
for at = 1, #ARGV, 2 do
  local field, value = ARGV[at], ARGV[at + 1]
  if value == '' then call('HDEL', K.state, field) else call('HSET', K.state, field, value) end
end
return 1
