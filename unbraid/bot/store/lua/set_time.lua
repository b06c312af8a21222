-- ZADD to a timetable, even if Redis is full. ARGV: the timetable's name, then ZADD's arguments.
proceed_when_full()
call('ZADD', K[ARGV[1]], unpack(ARGV, 2))
