-- Store messages. ARGV: 'live', 'history' or 'check', the present, the default retention in days,
-- then pairs of a record and its terms, oldest first.
-- Returns how many were new and the backlog, or nothing when the channel must be registered first.
local from_history = ARGV[1] ~= 'live'
local present, default_days = tonumber(ARGV[2]), tonumber(ARGV[3])
local registered, removed, off, links, suggests, retention = unpack(
  call('HMGET', K.state, 'registered', 'removed', 'off', 'links', 'suggests', 'retention'))
local newest = decode(ARGV[#ARGV - 1]).time
if not registered then
  if removed and (from_history or newest <= tonumber(removed)) then return {0, 0, 0} end
  return false
end

-- The rule of ChannelState.oldest_kept.
local days = math.min(tonumber(retention) or default_days, default_days)
local expired = days > number(K.state, 'expired_days') and number(K.state, 'expired') or 0
local floor = math.max(number(K.state, 'floor'), expired, present - days * 86400e6)

-- A message that history once lacked may come back from history, but not from a repeated event.
local function is_deleted(id)
  if call('ZSCORE', K.deleted, id) then return true end
  return not from_history and call('ZSCORE', K.deleted, '?' .. id)
end

local function supersedes(message, old)
  if message.edited ~= old.edited then return message.edited > old.edited end
  return from_history and (message.text ~= old.text or message.title ~= old.title)
end

-- All of a record that follows its time of editing.
local function content(record)
  return record:match('",%-?%d+,%-?%d+,(.*)')
end

local function put(message, record)
  call('HSET', K.messages, message.id, record)
  call('ZADD', K.order, message.time, message.id)
  index_terms(message.id, message.terms)
  call('ZADD', K.spoke, 'GT', message.time, message.author)
  for _, target in ipairs(message.targets) do
    call('ZADD', K.replies, 0, target .. ' ' .. message.id)
  end
  mark_changed(message.id, message.time)
end

local function add(message, record)
  put(message, record)
  if (links or suggests) and not from_history then call('ZADD', K.fresh, message.time, message.id) end
  local reactions = call('HGET', K.early_reactions, message.id)
  if reactions then call('HSET', K.reactions, message.id, reactions) end
  -- A post from before a removal of the bot may quote its old words.
  if message.edited > 0 then correct_posts(message.id) end
end

local function edit(message, record, stored)
  if content(record) == content(stored) then
    call('HSET', K.messages, message.id, record)
  else
    erase('text', decode(stored))
    put(message, record)
    correct_posts(message.id)
  end
end

-- However old it is. A forum post's heading only stands for its first message.
local function edit_kept(message, record)
  if message.edited > 0 and not from_history then
    call('HDEL', K.older, message.id)
    if call('EXISTS', K.older_lease) == 1 then call('SADD', K.older_edited, message.id) end
  end
  local stored = call('HGET', K.kept_messages, message.id)
  if not stored then return end
  local old = decode(stored)
  local is_heading = message.text == message.title and message.time > old.time
  if not is_heading and supersedes(message, old) then
    shelve(record, message.terms, ARGV[2])
    if old.text ~= '' then correct_posts(message.id) end
  end
end

local added = 0
for at = 4, #ARGV, 2 do
  local record = ARGV[at]
  local message = decode(record)
  message.terms = ARGV[at + 1]
  edit_kept(message, record)
  if off or message.time <= floor then
    if message.edited > 0 and not from_history then correct_posts(message.id) end
  elseif message.time > cutoff_of(message.author) and not is_deleted(message.id) then
    local stored = call('HGET', K.messages, message.id)
    if stored then
      if supersedes(message, decode(stored)) then edit(message, record, stored) end
    elseif ARGV[1] ~= 'check' or call('HEXISTS', K.kept_messages, message.id) == 0 then
      add(message, record)
      added = added + 1
    end
  end
end

if not from_history and not off then
  if newest > number(K.state, 'last_event') then call('HSET', K.state, 'last_event', newest) end
  call('HDEL', K.state, 'events_missing_since')
end
return {added, unpack(backlog())}
