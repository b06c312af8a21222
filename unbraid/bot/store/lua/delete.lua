-- Remove the first of some messages. ARGV: 'deleted' or 'missing' (from history), the present, then ids.
-- Returns how many and the backlog, or nothing when the channel must be registered first.
local is_registered = call('HEXISTS', K.state, 'registered') == 1
if not is_registered and call('HEXISTS', K.state, 'removed') == 0 then return false end
proceed_when_full()

-- Buttons name an item by one of its messages, so another takes a deleted one's place.
local function heir_of(id)
  local item, conversation = call('HGET', K.items, id), conversation_of(id)
  local own = item and cjson.decode(item).messages or {}
  for _, relatives in ipairs({own, conversation and lookup(K.members, conversation, 2) or {}}) do
    for _, relative in ipairs(relatives) do
      if relative ~= id and call('HEXISTS', K.messages, relative) == 1 then return relative end
    end
  end
end

local done = remove_some({unpack(ARGV, 3)}, function(id)
  if is_registered then
    local heir = heir_of(id)
    if heir then call('HSET', K.heirs, id, heir) end
    call('ZADD', K.deleted, ARGV[2], ARGV[1] == 'missing' and '?' .. id or id)
  end
  drop_kept_with(id)
  correct_posts(id)
end)
return {done, unpack(backlog())}
