-- Record in a space up to when a person's messages are kept out. ARGV: the person, the time.
proceed_when_full()
call('HSET', K.cutoffs, ARGV[1], ARGV[2])
erase_person(ARGV[1], {})
