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

local function leave_conversation(conversation, id)
  call('ZREM', K.members, conversation .. ' ' .. id)
  call('HINCRBY', K.unread_conversations, conversation, 1)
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
