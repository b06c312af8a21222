-- Go on erasing a person whose messages are gone. ARGV: the person, and JSON of the last cursors.
-- Returns the next cursors, or the backlog once it is done.
local person = ARGV[1]
proceed_when_full()
local cursors = erase_person(person, cjson.decode(ARGV[2]))
if next(cursors) then return cjson.encode(cursors) end

call('SREM', K.erasing, person)
correct_posts('@' .. person)
call('HINCRBY', K.state, 'erasures', 1)
return backlog()
