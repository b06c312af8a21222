-- Store a language model's review in place of any that speak for the same messages, unless a
-- message that it saw has changed. ARGV: its record, then the SHA-1 of each such message's record.
-- Returns the backlog, or nothing.
local review = cjson.decode(ARGV[1])
for at, record in ipairs(values(K.messages, review.seen)) do
  if redis.sha1hex(record) ~= ARGV[1 + at] then return false end
end
proceed_when_full()

local is_own, others = {}, {}
for _, id in ipairs(review.own) do
  is_own[id] = true
  for _, version in ipairs(lookup(K.model_saw, id)) do others[version] = true end
end
for version in pairs(others) do
  for _, id in ipairs(cjson.decode(call('HGET', K.model_readings, version)).own) do
    if is_own[id] then drop_review(version) break end
  end
end

call('HSET', K.model_readings, review.version, ARGV[1])
for _, id in ipairs(review.seen) do call('ZADD', K.model_saw, 0, id .. ' ' .. review.version) end
for _, id in ipairs(review.own) do mark_unread(id) end
return backlog()
