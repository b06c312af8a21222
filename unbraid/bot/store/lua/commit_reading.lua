-- Replace some conversations' items, if the lease still holds, and give the lease up.
-- ARGV: token, JSON of `conversations` (each with the part that was read), of the
-- `failed` ones, of the `fresh` messages that were seen and of the `posts` that they lead to,
-- then the items' records. Returns the backlog, or nothing.
if call('GET', K.lease) ~= ARGV[1] then return false end
proceed_when_full()
local job = cjson.decode(ARGV[2])

local function put_item(item, record)
  call('HSET', K.items, item.id, record)
  call('ZADD', K.item_order, item.ended, item.id)
  call('ZADD', K.conversation_items, 0, item.conversation .. ' ' .. item.id)
  if item.queued ~= cjson.null then
    call('ZADD', K['waiting_on_' .. item.queued], item.waiting_since, item.id)
  end
  for _, person in ipairs(item.owed_by) do call('ZADD', K.owed, 0, person .. ' ' .. item.id) end
  index_item(item, '')
end

-- A post needs its switch to be on. A reply link also needs the last one's pause to be over.
local function queue_post(post)
  if call('HEXISTS', K.state, post.switch) == 0 or call('HEXISTS', K.posts, post.key) == 1 then return end
  if post.switch ~= 'links' or call('SET', K.linked, 1, 'NX', 'PX', job.link_pause) then
    call('HSET', K.posts, post.key, post.record)
    call('HINCRBY', K.due, post.key, 1)
  end
end

local before = {}
for conversation, part in pairs(job.conversations) do
  for _, id in ipairs(lookup_between(K.conversation_items, conversation, part.first, part.last)) do
    before[id] = call('HGET', K.items, id)
    drop_item(id)
  end
  if call('HGET', K.unread_conversations, conversation) == part.changes then
    call('ZREMRANGEBYLEX', K.unread_parts, '[' .. conversation .. ' ', '[' .. conversation .. ' ' .. part.done)
    if #lookup(K.unread_parts, conversation, 1) == 0 then call('HDEL', K.unread_conversations, conversation) end
  end
end

for at = 3, #ARGV do
  local item = cjson.decode(ARGV[at])
  if call('HEXISTS', K.messages, item.id) == 1 then
    drop_item(item.id)  -- It may have been an item of another conversation.
    put_item(item, ARGV[at])
    if before[item.id] ~= ARGV[at] then correct_posts('#' .. item.id) end
    before[item.id] = nil
  end
end
for id in pairs(before) do correct_posts('#' .. id) end

for _, id in ipairs(job.fresh) do call('ZREM', K.fresh, id) end
for _, post in ipairs(job.posts) do queue_post(post) end
for _, conversation in ipairs(job.failed) do
  local part = job.conversations[conversation]
  mark_unfinished(lookup_between(K.members, conversation, part.first, part.last))
end
if settle_if_read() and call('EXISTS', K.unfinished) == 0 then call('HDEL', K.state, 'retries') end
call('HDEL', K.state, 'reading_attempts')
call('DEL', K.lease, K.spoiled)
return backlog()
