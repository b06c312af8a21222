-- Finish erasing a person, ARGV[1], whose messages are gone: their titles, and their name in posts.
proceed_when_full()
local notes = call('HGETALL', K.notes)
for at = 1, #notes, 2 do
  local note = cjson.decode(notes[at + 1])
  if note.author == ARGV[1] then
    note.title, note.author, note.author_name = nil, nil, nil
    local messages = note.messages
    note.messages = nil
    if next(note) then
      note.messages = messages
      call('HSET', K.notes, notes[at], cjson.encode(note))
    else
      call('HDEL', K.notes, notes[at])
    end
  end
end
call('ZREM', K.spoke, ARGV[1])
call('SREM', K.erasing, ARGV[1])
correct_posts('@' .. ARGV[1])
call('HINCRBY', K.state, 'erasures', 1)
return backlog()
