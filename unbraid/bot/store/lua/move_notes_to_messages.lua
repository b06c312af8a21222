-- Format 1 kept a note under its conversation's id. Keep it under that conversation's first message,
-- and have the channel read into items. A note that lists its `messages` is moved already.
proceed_when_full()
local pins, notes = call('HGETALL', K.pins), call('HGETALL', K.notes)

-- The worker may not have carried out the pins yet, so they come before the placements.
local function messages_of(conversation)
  local ids = {}
  for at = 1, #pins, 2 do
    if pins[at + 1] == conversation then ids[#ids + 1] = pins[at] end
  end
  for _, id in ipairs(lookup(K.members, conversation)) do
    if call('HEXISTS', K.pins, id) == 0 then ids[#ids + 1] = id end
  end
  local times = {}
  for _, id in ipairs(ids) do times[id] = tonumber(call('ZSCORE', K.order, id)) end
  table.sort(ids, function(one, other) return times[one] < times[other] end)
  return ids
end

for at = 1, #notes, 2 do
  local conversation, note = notes[at], cjson.decode(notes[at + 1])
  if not note.messages then
    call('HDEL', K.notes, conversation)
    note.messages = messages_of(conversation)
    if note.messages[1] and (note.title or note.solved) then
      call('HSET', K.notes, note.messages[1], cjson.encode(note))
    end
  end
end

if call('EXISTS', K.order) == 1 then
  call('ZUNIONSTORE', K.unread, 1, K.order)
  call('HINCRBY', K.state, 'version', 1)
end
return backlog()
