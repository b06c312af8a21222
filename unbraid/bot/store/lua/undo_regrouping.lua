-- Undo the last regrouping that touched a conversation, ARGV[1]. If that is undone already, leave
-- its messages to the engine again. Returns the ids that changed.
local conversation, changes, changed = ARGV[1], {}, {}
local record = call('HGET', K.regroupings, conversation)
if record then
  changes = cjson.decode(record)
else
  for _, id in ipairs(lookup(K.members, conversation)) do changes[id] = {after = conversation} end
end

call('HDEL', K.regroupings, conversation)
for id, change in pairs(changes) do
  if call('HGET', K.regroupings, change.after) == record then
    call('HDEL', K.regroupings, change.after)
  end
  -- A message that a later correction moved again stays where that put it.
  if call('HGET', K.pins, id) == change.after then
    if change.before then call('HSET', K.pins, id, change.before) else call('HDEL', K.pins, id) end
    mark_changed(id, call('ZSCORE', K.order, id))
    changed[#changed + 1] = id
  end
end
return changed
