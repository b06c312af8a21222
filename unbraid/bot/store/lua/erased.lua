-- Finish erasing a person, ARGV[1], whose messages are gone: their titles, and their name in posts.
proceed_when_full()
local notes = call('HGETALL', K.notes)
for at = 1, #notes, 2 do
  local note = cjson.decode(notes[at + 1])
  if note.author == ARGV[1] then call('HSET', K.notes, notes[at], cjson.encode({solved = note.solved})) end
end
call('ZREM', K.spoke, ARGV[1])
call('SREM', K.erasing, ARGV[1])
correct_posts('@' .. ARGV[1])
return backlog()
