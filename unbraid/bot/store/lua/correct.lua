-- A person's correction. ARGV[1]: JSON of `pins` (message to conversation) and `notes` (conversation to note).
local correction = cjson.decode(ARGV[1])
local used = {}
for id, conversation in pairs(correction.pins) do
  local time = call('ZSCORE', K.order, id)
  if time then
    used[conversation] = true
    if call('HGET', K.pins, id) ~= conversation then
      call('HSET', K.pins, id, conversation)
      mark_changed(id, time)
    end
  end
end
for conversation, note in pairs(correction.notes) do
  if used[conversation] then call('HSET', K.notes, conversation, cjson.encode(note)) end
end
