-- Join an item's notes into one, and change some of its fields. ARGV: the changes (null clears a
-- field), 1 to change nothing if it has a taker, the names of the fields that make a verdict, then
-- the item's messages. Returns the note as it was, and the backlog.
local changes, unless_taken, verdict_fields = cjson.decode(ARGV[1]), ARGV[2] == '1', ARGV[3]
local ids = {}
for at = 4, #ARGV do ids[#ids + 1] = ARGV[at] end

-- As `Note.joined_with` does.
local function join(note, other)
  local is_later = (tonumber(other.marked) or 0) > (tonumber(note.marked) or 0)
  for name in verdict_fields:gmatch('%S+') do
    if is_later then note[name] = other[name] end
    other[name] = nil
  end
  for name, value in pairs(other) do note[name] = note[name] or value end
end

local note
for _, record in ipairs(values(K.notes, ids)) do
  if record ~= '' and note then join(note, cjson.decode(record)) end
  if record ~= '' and not note then note = cjson.decode(record) end
end
note = note or {}
local before = cjson.encode(note)
if unless_taken and note.taker then return {before, backlog()} end
local is_choosing = changes.answer and changes.answer ~= cjson.null
if is_choosing and call('HEXISTS', K.messages, changes.answer) == 0 then return {before, backlog()} end

for name, value in pairs(changes) do note[name] = value ~= cjson.null and value or nil end
-- It is kept under the first of the messages that is still stored.
local is_kept = false
for _, id in ipairs(ids) do
  local changed = take_note(id) ~= nil
  if not is_kept and call('ZSCORE', K.order, id) then
    put_note(id, note)
    is_kept, changed = true, true
  end
  if changed then mark_unread(id) end
  correct_posts(id)
end
return {before, backlog()}
