-- People's notes on items.

-- A note is about a whole item, so it passes to the next of that item's messages.
local function pass_on_note(id)
  local record = call('HGET', K.notes, id)
  if not record then return end
  call('HDEL', K.notes, id)
  for _, heir in ipairs(cjson.decode(record).messages or {}) do
    if call('HEXISTS', K.messages, heir) == 1 and call('HSETNX', K.notes, heir, record) == 1 then
      return
    end
  end
end

-- Let a function change every note. It returns whether it did. A note that is left empty goes.
local function change_notes(change)
  local notes = call('HGETALL', K.notes)
  for at = 1, #notes, 2 do
    local id, note = notes[at], cjson.decode(notes[at + 1])
    if change(note) then
      local messages = note.messages
      note.messages = nil
      if next(note) then
        note.messages = messages
        call('HSET', K.notes, id, cjson.encode(note))
      else
        call('HDEL', K.notes, id)
      end
      mark_unread(id)
    end
  end
end

local function drop_chosen_answer(id)
  if call('ZREM', K.chosen, id) == 0 then return end
  change_notes(function(note)
    if note.answer ~= id then return false end
    note.answer, note.answered = nil, nil
    return true
  end)
end

local function drop_from_notes(person)
  change_notes(function(note)
    local is_author, is_taker = note.author == person, note.taker == person
    if is_author then note.title, note.author, note.author_name = nil, nil, nil end
    if is_taker then note.taker, note.taker_name = nil, nil end
    return is_author or is_taker
  end)
end
