-- Have held questions compared with the kept answers. ARGV: 'again' or 'once', then their ids.
if call('EXISTS', K.kept) == 0 then return 0 end
local added = 0
for at = 2, #ARGV do
  local found = call('HGET', K.kept_repeats, ARGV[at])
  if (not found or (found == '' and ARGV[1] == 'again')) and call('HEXISTS', K.messages, ARGV[at]) == 1 then
    added = added + call('SADD', K.kept_to_compare, ARGV[at])
  end
end
return added
