-- Reactions, as reactions.py describes them.

local function save_reactions(id, entries)
  if next(entries) then
    call('HSET', K.reactions, id, cjson.encode(entries))
  else
    call('HDEL', K.reactions, id)
  end
end

local function drop_reactions_of(person)
  local reactions = call('HGETALL', K.reactions)
  for at = 1, #reactions, 2 do
    local entries, is_changed = cjson.decode(reactions[at + 1]), false
    for name in pairs(entries) do
      if name:match(' (.*)') == person then entries[name], is_changed = nil, true end
    end
    if is_changed then
      save_reactions(reactions[at], entries)
      mark_unread(reactions[at])
    end
  end
  call('DEL', K.early_reactions)
end
