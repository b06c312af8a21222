-- Kept answers, as kept.py describes them. A question's id names its answer.

-- In a kept answer's rank, one repeat outweighs any difference in age, which is in seconds.
local REPEAT = 1e10

local function links_of(message)
  local links = {'@' .. message.author .. ' ' .. message.id}
  if message.thread then links[2] = '^' .. message.thread .. ' ' .. message.id end
  return links
end

local function unshelve(id)
  local record = call('HGET', K.kept_messages, id)
  if not record then return end
  for _, link in ipairs(links_of(decode(record))) do call('ZREM', K.kept_links, link) end
  for _, hash in ipairs({K.kept_messages, K.kept_encodings}) do call('HDEL', hash, id) end
  for _, set in ipairs({K.kept_order, K.kept_checked, K.kept_unencoded}) do call('ZREM', set, id) end
  unindex_from(id, 'kept_')
end

-- `terms` is empty for a message that a backup named, and that is yet to be fetched.
local function shelve(record, terms, checked)
  local message = decode(record)
  unshelve(message.id)
  call('HSET', K.kept_messages, message.id, record)
  call('ZADD', K.kept_order, message.time, message.id)
  call('ZADD', K.kept_checked, checked, message.id)
  for _, link in ipairs(links_of(message)) do call('ZADD', K.kept_links, 0, link) end
  if terms ~= '' then
    index_terms(message.id, terms, 'kept_')
    index_status(message.id, 'solved', 'kept_')
    call('ZADD', K.kept_unencoded, message.time, message.id)
  end
end

local function release(id, question)
  call('ZREM', K.kept_links, id .. ' ' .. question)
  if #lookup(K.kept_links, id, 1) == 0 then unshelve(id) end
end

local function drop_repeat(id)
  if call('HEXISTS', K.kept, id) == 1 then return end
  call('HDEL', K.kept_repeats, id)
  call('SREM', K.kept_to_compare, id)
end

local function drop_kept(question)
  local record = call('HGET', K.kept, question)
  if not record then return end
  call('HDEL', K.kept, question)
  call('ZREM', K.kept_ranking, question)
  for _, id in ipairs(cjson.decode(record).messages) do release(id, question) end
  if call('HEXISTS', K.messages, question) == 0 then drop_repeat(question) end
  correct_posts('#' .. question)
end

-- Neither a question nor an answer is kept without the other.
local function drop_kept_with(id)
  call('HDEL', K.older, id)
  for _, question in ipairs(lookup(K.kept_links, id)) do drop_kept(question) end
end

-- The cursor counts the person's messages that stay, as they are from after the cut-off.
local function drop_kept_of(person, _, cursor)
  call('UNLINK', K.older)
  local left = '@' .. person
  local found = call('ZRANGEBYLEX', K.kept_links, '[' .. left .. ' ', '(' .. left .. '!', 'LIMIT', 0, cursor + 10)
  local staying = 0
  for _, link in ipairs(found) do
    local id = link:sub(#left + 2)
    local time = tonumber(call('ZSCORE', K.kept_order, id))
    if time and time > cutoff_of(person) then staying = staying + 1 else drop_kept_with(id) end
  end
  return #found == cursor + 10 and staying or nil
end
