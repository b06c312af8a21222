-- Remove messages. ARGV: 'deleted' or 'missing' (from history), the present, ids.
-- Returns the backlog, or nothing when the channel must be registered first.
if call('HEXISTS', K.state, 'registered') == 0 then
  return call('HEXISTS', K.state, 'removed') == 1 and {0, 0}
end
proceed_when_full()
for at = 3, #ARGV do
  local id = ARGV[at]
  local conversation = remove(id)
  -- Buttons name a conversation by one of its messages, so another takes this one's place.
  local heir = conversation and lookup(K.members, conversation, 1)[1]
  if heir then call('HSET', K.heirs, id, heir) end
  call('ZADD', K.deleted, ARGV[2], ARGV[1] == 'missing' and '?' .. id or id)
  correct_posts(id)
end
return backlog()
