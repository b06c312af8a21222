-- Put before every script, after the table K of one owner's keys, which is made from keys.py.
local call = redis.call
setmetatable(K, {__index = function(_, name) error('keys.py declares no key ' .. name) end})

local function decode(record)
  local fields = cjson.decode(record)
  local message = {id = fields[1], time = fields[2], edited = fields[3], author = fields[4], text = fields[5]}
  message.targets = {}
  for at = 7, 8 do
    if fields[at] ~= cjson.null then table.insert(message.targets, fields[at]) end
  end
  return message
end

local function number(key, field)
  return tonumber(call('HGET', key, field)) or 0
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

-- Drop all that derives from a message's text. `spoiled` stops a worker from writing back what it is making.
local function drop_derived(message)
  call('HDEL', K.encodings, message.id)
  call('SREM', K.aside, message.id)
  clear_trial(message.id)
  for _, target in ipairs(message.targets) do call('ZREM', K.replies, target .. ' ' .. message.id) end
  if call('EXISTS', K.lease) == 1 then call('SADD', K.spoiled, message.id) end
end

-- Returns the conversation that held it.
local function remove(id)
  local record = call('HGET', K.messages, id)
  if not record then return nil end
  local message, conversation = decode(record), conversation_of(id)
  for _, hash in ipairs({K.messages, K.placements, K.pins}) do call('HDEL', hash, id) end
  for _, set in ipairs({K.order, K.stale, K.fresh}) do call('ZREM', set, id) end
  drop_derived(message)
  if conversation then
    call('ZREM', K.members, conversation .. ' ' .. id)
    if #lookup(K.members, conversation, 1) == 0 then call('HDEL', K.notes, conversation) end
  end
  mark_changed(id, message.time)
  return conversation
end

-- Whether the channel has work for a worker, and posts to send.
local function backlog()
  return {call('EXISTS', K.changed, K.stale), call('EXISTS', K.due)}
end

