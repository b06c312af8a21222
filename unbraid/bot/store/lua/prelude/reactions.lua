-- Reactions, as reactions.py describes them.

local function save_reactions(id, entries)
  if next(entries) then
    call('HSET', K.reactions, id, cjson.encode(entries))
  else
    call('HDEL', K.reactions, id)
  end
end

local function drop_reactions_of(person, hash, cursor)
  call('DEL', K.early_reactions)
  return scan_step(hash, cursor, function(id, record)
    local entries, is_changed = cjson.decode(record), false
    for name in pairs(entries) do
      if name:match(' (.*)') == person then entries[name], is_changed = nil, true end
    end
    if is_changed then
      save_reactions(id, entries)
      mark_unread(id)
    end
  end)
end

-- Those who may have asked the question that a message states or answers, as a set.
local function parties_to(id)
  local record, parties = call('HGET', K.messages, id), {}
  if not record then return parties end
  local message = decode(record)
  parties[message.author] = true
  for _, person in ipairs(message.mentions) do parties[person] = true end
  table.insert(message.targets, conversation_of(id) or id)
  for _, other in ipairs(values(K.messages, message.targets)) do
    if other ~= '' then parties[decode(other).author] = true end
  end
  return parties
end
