-- Finish erasing a person, ARGV[1], whose messages are gone: their notes, their reactions, and
-- their name in posts.
local person = ARGV[1]
proceed_when_full()

change_notes(function(note)
  local is_author, is_taker = note.author == person, note.taker == person
  if is_author then note.title, note.author, note.author_name = nil, nil, nil end
  if is_taker then note.taker, note.taker_name = nil, nil end
  return is_author or is_taker
end)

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
call('ZREM', K.spoke, person)
call('SREM', K.erasing, person)
correct_posts('@' .. person)
call('HINCRBY', K.state, 'erasures', 1)
return backlog()
