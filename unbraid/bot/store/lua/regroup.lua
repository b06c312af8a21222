-- Pin messages to conversations, and note under each conversation how to undo that.
-- ARGV[1]: JSON, from each message's id to its conversation.
local changes, conversations = {}, {}
for id, conversation in pairs(cjson.decode(ARGV[1])) do
  local time, old = call('ZSCORE', K.order, id), call('HGET', K.pins, id)
  if time then
    conversations[conversation] = true
    changes[id] = {before = old, after = conversation}
    if old ~= conversation then
      call('HSET', K.pins, id, conversation)
      mark_changed(id, time)
    end
  end
end
for conversation in pairs(conversations) do
  call('HSET', K.regroupings, conversation, cjson.encode(changes))
end
