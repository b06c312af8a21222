-- Move a member of a timetable, if its time is still the one that was read.
-- ARGV: the timetable's name, the member, the time read, the new time (empty to remove it).
local timetable, member, seen, time = K[ARGV[1]], ARGV[2], ARGV[3], ARGV[4]
if tonumber(call('ZSCORE', timetable, member)) ~= tonumber(seen) then return 0 end
proceed_when_full()
if time == '' then call('ZREM', timetable, member) else call('ZADD', timetable, time, member) end
return 1
