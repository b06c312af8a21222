-- Put one note in place of an item's notes. ARGV: the note (or empty), then the item's messages.
-- The note is kept under the first of them that is still stored.
local note = ARGV[1]
local answer = note ~= '' and cjson.decode(note).answer
if answer then
  if call('HEXISTS', K.messages, answer) == 0 then return backlog() end
  call('ZADD', K.chosen, 0, answer)
end
for at = 2, #ARGV do
  local id = ARGV[at]
  local time = call('ZSCORE', K.order, id)
  local changed = call('HDEL', K.notes, id) == 1
  if time and note ~= '' then
    call('HSET', K.notes, id, note)
    note, changed = '', true
  end
  if changed then mark_unread(id) end
  correct_posts(id)
end
return backlog()
