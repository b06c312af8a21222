-- Take the newest kept messages that lack vectors. ARGV: the engine's fingerprint, how many.
if call('EXISTS', K.kept_order) == 0 then return {} end
if call('HGET', K.state, 'kept_engine') ~= ARGV[1] then
  call('UNLINK', K.kept_encodings)
  call('ZUNIONSTORE', K.kept_unencoded, 1, K.kept_order)
  call('HSET', K.state, 'kept_engine', ARGV[1])
end
local ids = call('ZREVRANGE', K.kept_unencoded, 0, ARGV[2] - 1)
if #ids > 0 then call('ZREM', K.kept_unencoded, unpack(ids)) end
return values(K.kept_messages, ids)
