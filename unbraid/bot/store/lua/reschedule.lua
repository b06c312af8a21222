-- Move a member of a timetable, if its time is still the one that was read; an empty time removes it.
-- ARGV: the timetable's name, member, the time read, the new time.
if tonumber(call('ZSCORE', K[ARGV[1]], ARGV[2])) ~= tonumber(ARGV[3]) then return 0 end
proceed_when_full()
if ARGV[4] == '' then call('ZREM', K[ARGV[1]], ARGV[2]) else call('ZADD', K[ARGV[1]], ARGV[4], ARGV[2]) end
return 1
