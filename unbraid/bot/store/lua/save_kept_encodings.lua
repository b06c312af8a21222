-- Store vectors of kept messages that have not changed. ARGV: pairs of a record and its vectors.
for at = 1, #ARGV, 2 do
  local id = decode(ARGV[at]).id
  if call('HGET', K.kept_messages, id) == ARGV[at] then
    call('HSET', K.kept_encodings, id, ARGV[at + 1])
    if call('HEXISTS', K.kept, id) == 1 then index_meaning(id, 'kept_') end
  end
end
