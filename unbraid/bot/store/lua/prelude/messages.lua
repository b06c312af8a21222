-- Messages, and the conversations that they are placed in.

local function decode(record)
  local fields = cjson.decode(record)
  local message = {id = fields[1], time = fields[2], edited = fields[3], author = fields[4], text = fields[5]}
  message.mentions, message.title, message.targets = fields[6], fields[11], {}
  if fields[8] ~= cjson.null then message.thread = fields[8] end
  for at = 7, 8 do
    if fields[at] ~= cjson.null then table.insert(message.targets, fields[at]) end
  end
  return message
end

local function conversation_of(id)
  local placement = call('HGET', K.placements, id)
  return placement and placement:match('^%S+')
end

-- A conversation can be endless, as a program's alerts are, so a longer one is loaded in parts.
-- A part is a range of ids, which both platforms give out in order. All ids lie between these two.
local WHOLE_UP_TO, BEFORE_ALL, AFTER_ALL = 1000, '', '\127'

-- The ids that lie so many of a conversation's messages before and after one, which may be gone.
local function part_around(conversation, id, before, after)
  local start, stop = '[' .. conversation .. ' ', '(' .. conversation .. '!'
  if call('ZLEXCOUNT', K.members, start, stop) <= WHOLE_UP_TO then return BEFORE_ALL, AFTER_ALL end
  local first = call('ZREVRANGEBYLEX', K.members, start .. id, start, 'LIMIT', before, 1)[1]
  local last = call('ZRANGEBYLEX', K.members, start .. id, stop, 'LIMIT', after, 1)[1]
  return first and first:sub(#start) or BEFORE_ALL, last and last:sub(#start) or AFTER_ALL
end

local function mark_conversation_unread(conversation, id)
  call('HINCRBY', K.unread_conversations, conversation, 1)
  call('ZADD', K.unread_parts, 0, conversation .. ' ' .. id)
end

local function leave_conversation(conversation, id)
  call('ZREM', K.members, conversation .. ' ' .. id)
  mark_conversation_unread(conversation, id)
  if #lookup(K.members, conversation, 1) == 0 then call('HDEL', K.regroupings, conversation) end
end

local function drop_placement(id)
  local conversation = conversation_of(id)
  call('HDEL', K.placements, id)
  if conversation then leave_conversation(conversation, id) end
end

local function drop_reply(id, index, message)
  for _, target in ipairs(message.targets) do call('ZREM', index, target .. ' ' .. id) end
end
