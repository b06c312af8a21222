-- Put before every script, after the table K of one owner's keys, which is made from keys.py.
local call = redis.call
setmetatable(K, {__index = function(_, name) error('keys.py declares no key ' .. name) end})

local function decode(record)
  local fields = cjson.decode(record)
  local message = {id = fields[1], time = fields[2], edited = fields[3], author = fields[4], text = fields[5]}
  message.title, message.targets = fields[11], {}
  for at = 7, 8 do
    if fields[at] ~= cjson.null then table.insert(message.targets, fields[at]) end
  end
  return message
end

local function number(key, field)
  return tonumber(call('HGET', key, field)) or 0
end

-- The keyed hash that stands for a person after a removal, as in ingest.py.
local function alias_of(person, secret)
  return '#' .. redis.sha1hex(secret .. person)
end

local function is_alias(person)
  return person:sub(1, 1) == '#'
end

-- Up to when a person's messages are kept out of a channel.
local function cutoff_of(person)
  local cutoff = call('HGET', K.cutoffs, person)
  local secret = not cutoff and call('HGET', K.state, 'secret')
  if secret then cutoff = call('HGET', K.cutoffs, alias_of(person, secret)) end
  return tonumber(cutoff) or 0
end

-- An index is a sorted set of "left right" pairs. This gives every right of one left.
local function lookup(index, left, limit)
  local found = call('ZRANGEBYLEX', index, '[' .. left .. ' ', '(' .. left .. '!', 'LIMIT', 0, limit or -1)
  for at, pair in ipairs(found) do found[at] = pair:sub(#left + 2) end
  return found
end

local function conversation_of(id)
  local placement = call('HGET', K.placements, id)
  return placement and placement:match('^%S+')
end

-- The fields' values, empty where there is none. Lua cannot unpack much more than a thousand at once.
local function values(key, fields)
  local found = {}
  for first = 1, #fields, 1000 do
    for _, value in ipairs(call('HMGET', key, unpack(fields, first, math.min(#fields, first + 999)))) do
      found[#found + 1] = value or ''
    end
  end
  return found
end

-- A full Redis refuses a script's first write if that could use memory, and lets all later ones through.
local function proceed_when_full()
  call('DEL', K.nothing)
end

local function mark_changed(id, time)
  call('ZADD', K.changed, time, id)
  call('HINCRBY', K.state, 'version', 1)
end

-- Have the items around a message read again, although its words are the same.
local function mark_unread(id)
  local time = call('ZSCORE', K.order, id)
  if not time then return end
  call('ZADD', K.unread, time, id)
  call('HINCRBY', K.state, 'version', 1)
end

local function save_reactions(id, entries)
  if next(entries) then
    call('HSET', K.reactions, id, cjson.encode(entries))
  else
    call('HDEL', K.reactions, id)
  end
end

local function mark_stale(id)
  local time = call('ZSCORE', K.order, id)
  if time then call('ZADD', K.stale, time, id) end
end

local function correct_posts(source)
  for _, post in ipairs(lookup(K.quotes, source)) do call('HINCRBY', K.due, post, 1) end
end

local function clear_trial(name)
  call('ZREMRANGEBYLEX', K.trials, '[' .. name .. ' ', '(' .. name .. '!')
end

-- `terms` is a posting of eight bytes, and then a hash of four bytes for each term.
local function index_terms(id, terms)
  if call('HSETNX', K.terms, id, terms) == 0 then return end
  local posting = terms:sub(1, 8)
  for at = 9, #terms, 4 do
    local term = terms:sub(at, at + 3)
    call('HSET', K.postings, term, (call('HGET', K.postings, term) or '') .. posting)
  end
end

local function without_posting(postings, posting)
  local at = postings:find(posting, 1, true)
  while at and at % 8 ~= 1 do at = postings:find(posting, at + 1, true) end
  return at and postings:sub(1, at - 1) .. postings:sub(at + 8) or postings
end

local function unindex_terms(id)
  local terms = call('HGET', K.terms, id) or ''
  call('HDEL', K.terms, id)
  for at = 9, #terms, 4 do
    local term = terms:sub(at, at + 3)
    local rest = without_posting(call('HGET', K.postings, term) or '', terms:sub(1, 8))
    if rest == '' then call('HDEL', K.postings, term) else call('HSET', K.postings, term, rest) end
  end
end

-- Drop a language model's reading, and have its messages' items read again without it.
local function drop_reading(version)
  local record = call('HGET', K.model_readings, version)
  if not record then return end
  local reading = cjson.decode(record)
  call('HDEL', K.model_readings, version)
  for _, id in ipairs(reading.seen) do call('ZREM', K.model_saw, id .. ' ' .. version) end
  for _, id in ipairs(reading.own) do mark_unread(id) end
end

-- Drop all that derives from a message's text. `spoiled` stops a worker from writing back what it is making.
local function drop_derived(message)
  call('HDEL', K.encodings, message.id)
  unindex_terms(message.id)
  for _, version in ipairs(lookup(K.model_saw, message.id)) do drop_reading(version) end
  call('SREM', K.aside, message.id)
  clear_trial(message.id)
  for _, target in ipairs(message.targets) do call('ZREM', K.replies, target .. ' ' .. message.id) end
  if call('EXISTS', K.lease) == 1 then call('SADD', K.spoiled, message.id) end
end

local function drop_item(id)
  local record = call('HGET', K.items, id)
  if not record then return end
  local item = cjson.decode(record)
  call('HDEL', K.items, id)
  for _, set in ipairs({K.item_order, K.waiting_on_helpers, K.waiting_on_asker}) do
    call('ZREM', set, id)
  end
  call('ZREM', K.conversation_items, item.conversation .. ' ' .. id)
  for _, person in ipairs(item.owed_by or item.addressees) do call('ZREM', K.owed, person .. ' ' .. id) end
end

local function leave_conversation(conversation, id)
  call('ZREM', K.members, conversation .. ' ' .. id)
  call('HINCRBY', K.unread_conversations, conversation, 1)
  if #lookup(K.members, conversation, 1) == 0 then call('HDEL', K.regroupings, conversation) end
end

-- A note is about a whole item, so it passes to the next of that item's messages.
local function pass_on_note(id)
  local record = call('HGET', K.notes, id)
  if not record then return end
  call('HDEL', K.notes, id)
  for _, heir in ipairs(cjson.decode(record).messages or {}) do
    if call('HEXISTS', K.messages, heir) == 1 and call('HSETNX', K.notes, heir, record) == 1 then
      return
    end
  end
end

-- Let a function change every note. It returns whether it did. A note that is left empty goes.
local function change_notes(change)
  local notes = call('HGETALL', K.notes)
  for at = 1, #notes, 2 do
    local id, note = notes[at], cjson.decode(notes[at + 1])
    if change(note) then
      local messages = note.messages
      note.messages = nil
      if next(note) then
        note.messages = messages
        call('HSET', K.notes, id, cjson.encode(note))
      else
        call('HDEL', K.notes, id)
      end
      mark_unread(id)
    end
  end
end

local function remove(id)
  local record = call('HGET', K.messages, id)
  if not record then return end
  local message, conversation = decode(record), conversation_of(id)
  for _, hash in ipairs({K.messages, K.placements, K.pins, K.reactions}) do call('HDEL', hash, id) end
  for _, set in ipairs({K.order, K.stale, K.fresh, K.unfinished}) do call('ZREM', set, id) end
  drop_derived(message)
  drop_item(id)
  pass_on_note(id)
  if call('ZREM', K.chosen, id) == 1 then
    change_notes(function(note)
      if note.answer ~= id then return false end
      note.answer, note.answered = nil, nil
      return true
    end)
  end
  if conversation then leave_conversation(conversation, id) end
  mark_changed(id, message.time)
end

-- Note messages that a job failed on. Each retry in a row waits four times as long as the last.
local function mark_unfinished(ids)
  for _, id in ipairs(ids) do
    local time = call('ZSCORE', K.order, id)
    if time then call('ZADD', K.unfinished, time, id) end
  end
  if call('EXISTS', K.resting) == 0 then
    local retries = call('HINCRBY', K.state, 'retries', 1) - 1
    call('SET', K.resting, 1, 'EX', math.min(5 * 4 ^ retries, 3600))
  end
end

local function is_retry_due()
  return call('EXISTS', K.unfinished) == 1 and call('EXISTS', K.resting) == 0
end

-- If all that was ranked is also read, say so to those who wait, and return true.
local function settle_if_read()
  if call('EXISTS', K.unread, K.unread_conversations) > 0 then return false end
  local settled = math.max(number(K.state, 'settled'), number(K.state, 'ranked'))
  call('HSET', K.state, 'settled', settled, 'was_read', 1)
  return true
end

-- Whether the channel has work for a worker, and posts to send.
local function backlog()
  local waiting = call('EXISTS', K.changed, K.stale, K.unread, K.unread_conversations)
  return {(waiting > 0 or is_retry_due()) and 1 or 0, call('EXISTS', K.due)}
end
