-- People's notes on items, as notes.py describes them. `chosen` pairs each chosen answer with the
-- message that its note is kept under.

local function says_something(note)
  for name in pairs(note) do
    if name ~= 'messages' then return true end
  end
  return false
end

-- Remove the note under a message, and return it.
local function take_note(id)
  local record = call('HGET', K.notes, id)
  if not record then return end
  local note = cjson.decode(record)
  call('HDEL', K.notes, id)
  if note.answer then call('ZREM', K.chosen, note.answer .. ' ' .. id) end
  return note
end

-- Keep a note under a message, unless it is empty.
local function put_note(id, note)
  if not says_something(note) then return end
  call('HSET', K.notes, id, cjson.encode(note))
  if note.answer then call('ZADD', K.chosen, 0, note.answer .. ' ' .. id) end
end

-- A note is about a whole item, so it passes to the next of that item's messages.
local function pass_on_note(id)
  local note = take_note(id)
  if not note or note.question == id then return end
  for _, heir in ipairs(note.messages or {}) do
    if call('HEXISTS', K.messages, heir) == 1 and call('HEXISTS', K.notes, heir) == 0 then
      return put_note(heir, note)
    end
  end
end

local function drop_chosen_answer(answer)
  for _, id in ipairs(lookup(K.chosen, answer)) do
    local note = take_note(id) or {}
    if note.answer == answer then
      note.answer, note.answered = nil, nil
      if not (note.solved or note.dismissed) then
        note.covers, note.marked, note.marker, note.marker_name = nil, nil, nil, nil
      end
    end
    put_note(id, note)
    mark_unread(id)
  end
  drop_pairs(answer, K.chosen)
end

local function drop_from_notes(person, notes, cursor)
  return scan_step(notes, cursor, function(id, record)
    local note = cjson.decode(record)
    local is_author, is_taker, is_marker = note.author == person, note.taker == person, note.marker == person
    if not (is_author or is_taker or is_marker) then return end
    if is_author then note.title, note.author, note.author_name = nil, nil, nil end
    if is_taker then note.taker, note.taker_name = nil, nil end
    if is_marker then note.marker, note.marker_name = nil, nil end
    take_note(id)
    put_note(id, note)
    mark_unread(id)
  end)
end
