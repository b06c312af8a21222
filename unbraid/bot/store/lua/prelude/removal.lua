-- Erasing a message or a person from every key. `erasers_of` is made from the table of keys.

local function erase(subject, message)
  for _, eraser in ipairs(erasers_of(subject)) do eraser[2](message.id, K[eraser[1]], message) end
end

-- Remove the first of some messages, as many as take a few milliseconds, and return their number.
-- `before` is called with the id of each.
local function remove_some(ids, before)
  local bytes = 0
  for at, id in ipairs(ids) do
    local record = call('HGET', K.messages, id)
    before(id)
    if record then
      local message = decode(record)
      erase('text', message)
      erase('message', message)
      mark_changed(id, message.time)
      bytes = bytes + #record
    end
    if call('ZREM', K.restored, id) == 1 then erase('message', {id = id}) end
    if bytes > 12000 then return at end
  end
  return #ids
end

-- One step of erasing a person. `cursors` is what the last step returned, and empty for the first.
-- Returns the cursor of each key that has more to do.
local function erase_person(person, cursors)
  local following = {}
  for _, eraser in ipairs(erasers_of('person')) do
    local name = eraser[1]
    if cursors[name] or not next(cursors) then
      following[name] = eraser[2](person, K[name], cursors[name] or 0)
    end
  end
  return following
end
