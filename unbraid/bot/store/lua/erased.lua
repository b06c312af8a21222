-- Finish erasing a person, ARGV[1], whose messages are gone.
local person = ARGV[1]
proceed_when_full()
erase_person(person)
correct_posts('@' .. person)
call('HINCRBY', K.state, 'erasures', 1)
return backlog()
