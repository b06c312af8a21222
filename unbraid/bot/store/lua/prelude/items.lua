-- Items and their indexes.

local function drop_item(id)
  local record = call('HGET', K.items, id)
  if not record then return end
  local item = cjson.decode(record)
  call('HDEL', K.items, id)
  for _, set in ipairs({K.item_order, K.waiting_on_first_reply, K.waiting_on_helpers, K.waiting_on_asker}) do
    call('ZREM', set, id)
  end
  call('ZREM', K.conversation_items, item.conversation .. ' ' .. id)
  for _, person in ipairs(item.owed_by or item.addressees) do call('ZREM', K.owed, person .. ' ' .. id) end
end
