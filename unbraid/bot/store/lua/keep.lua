-- Keep an answer, in place of any to the same question. ARGV: its record, when its messages were
-- known to be as the platform has them, then each one's record and terms.
-- Returns whether it is kept. It is not if a message has changed since it was read.
local answer, checked = cjson.decode(ARGV[1]), ARGV[2]
local question = answer.messages[1]
local old = call('HGET', K.kept, question)
old = old and cjson.decode(old)

-- Staff's choices stand. A late reply may be read as an item of its own, with the same answer.
local function is_unwanted()
  if (old and old.by_staff) or call('SISMEMBER', K.dropped, question) == 1 then return true end
  for _, id in ipairs(answer.messages) do
    for _, other in ipairs(lookup(K.kept_links, id, 2)) do
      if other ~= question then return true end
    end
  end
end

local function is_held(id, record)
  for _, hash in ipairs({K.kept_messages, K.messages, K.older}) do
    local held = call('HGET', hash, id)
    if held then return held == record end
  end
end

if not answer.by_staff and is_unwanted() then return 0 end
for at, id in ipairs(answer.messages) do
  if not is_held(id, ARGV[1 + 2 * at]) then return 0 end
end

local is_own = {}
call('HSET', K.kept, question, ARGV[1])
call('SREM', K.dropped, question)
for at, id in ipairs(answer.messages) do
  is_own[id] = true
  call('ZADD', K.kept_links, 0, id .. ' ' .. question)
  if call('HEXISTS', K.kept_messages, id) == 0 then shelve(ARGV[1 + 2 * at], ARGV[2 + 2 * at], checked) end
end
for _, id in ipairs(old and old.messages or {}) do
  if not is_own[id] then release(id, question) end
end

if old then
  correct_posts('#' .. question)
else
  call('ZADD', K.kept_ranking, 'NX', math.floor(decode(ARGV[3]).time / 1e6), question)
  call('SADD', K.kept_to_compare, question)
end
return 1
