-- Index stored messages that are not indexed yet. ARGV: pairs of an id and its terms.
for at = 1, #ARGV, 2 do
  if call('HEXISTS', K.messages, ARGV[at]) == 1 then index_terms(ARGV[at], ARGV[at + 1]) end
end
