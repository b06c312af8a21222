-- Removing a message. `erase_text` and `erase_message` are made from the table of keys.

local function remove(id)
  local record = call('HGET', K.messages, id)
  if not record then return end
  local message = decode(record)
  erase_text(id, message)
  erase_message(id, message)
  mark_changed(id, message.time)
end
