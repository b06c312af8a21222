-- Record in a space the time, ARGV[2], up to which the messages of a person, ARGV[1], are kept out.
proceed_when_full()
call('HSET', K.cutoffs, ARGV[1], ARGV[2])
call('HDEL', K.caught_up, ARGV[1])
