-- The messages that were posted at some times, ARGV, and the items of their conversations.
local ids, item_ids, seen = {}, {}, {}
for _, time in ipairs(ARGV) do
  for _, id in ipairs(call('ZRANGEBYSCORE', K.order, time, time)) do
    ids[#ids + 1] = id
    local conversation = conversation_of(id)
    if conversation and not seen[conversation] then
      seen[conversation] = true
      for _, item in ipairs(lookup(K.conversation_items, conversation)) do item_ids[#item_ids + 1] = item end
    end
  end
end
return {'[' .. table.concat(values(K.messages, ids), ',') .. ']', values(K.items, item_ids)}
