-- Store messages. ARGV: 'live' or 'history', the present, the default retention in days, records.
-- Returns how many were new and the backlog, or nothing when the channel must be registered first.
local from_history, present = ARGV[1] == 'history', tonumber(ARGV[2])
local state = call('HMGET', K.state, 'registered', 'off', 'floor', 'retention', 'links', 'removed')
if not state[1] then
  local removed = tonumber(state[6])
  if removed and (from_history or decode(ARGV[#ARGV]).time <= removed) then return {0, 0, 0} end
  return false
end
local days = math.min(tonumber(state[4] or ARGV[3]), tonumber(ARGV[3]))
local floor = math.max(tonumber(state[3]) or 0, present - days * 86400e6)

local function is_deleted(id)
  -- A message that history once lacked may come back from history, but not from a repeated event.
  return call('ZSCORE', K.deleted, id) or (not from_history and call('ZSCORE', K.deleted, '?' .. id))
end

local function supersedes(message, old)
  if message.edited ~= old.edited then return message.edited > old.edited end
  return from_history and message.text ~= old.text
end

-- All of a record that follows its time of editing.
local function content(record)
  return record:match('",%-?%d+,%-?%d+,(.*)')
end

local function put(message, record)
  call('HSET', K.messages, message.id, record)
  call('ZADD', K.order, message.time, message.id)
  call('ZADD', K.spoke, 'GT', message.time, message.author)
  for _, target in ipairs(message.targets) do call('ZADD', K.replies, 0, target .. ' ' .. message.id) end
  mark_changed(message.id, message.time)
end

local added = 0
for at = 4, #ARGV do
  local message = decode(ARGV[at])
  if state[2] or message.time <= floor then
    if message.edited > 0 and not from_history then correct_posts(message.id) end
  elseif message.time > number(K.cutoffs, message.author) and not is_deleted(message.id) then
    local stored = call('HGET', K.messages, message.id)
    if not stored then
      put(message, ARGV[at])
      added = added + 1
      if state[5] and not from_history then call('ZADD', K.fresh, message.time, message.id) end
    elseif supersedes(message, decode(stored)) then
      if content(ARGV[at]) == content(stored) then
        call('HSET', K.messages, message.id, ARGV[at])
      else
        drop_derived(decode(stored))
        put(message, ARGV[at])
        correct_posts(message.id)
      end
    end
  end
end
return {added, unpack(backlog())}
