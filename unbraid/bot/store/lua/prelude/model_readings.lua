-- A language model's reviews.

-- Drop a language model's review, and have its messages' items read again without it.
local function drop_review(version)
  local record = call('HGET', K.model_readings, version)
  if not record then return end
  local review = cjson.decode(record)
  call('HDEL', K.model_readings, version)
  for _, id in ipairs(review.seen) do call('ZREM', K.model_saw, id .. ' ' .. version) end
  for _, id in ipairs(review.own) do mark_unread(id) end
end

local function drop_readings_of(id)
  for _, version in ipairs(lookup(K.model_saw, id)) do drop_review(version) end
end
