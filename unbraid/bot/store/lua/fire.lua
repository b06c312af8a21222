-- Advance a schedule and queue its digest, unless another scheduler just did.
-- ARGV: the target, the old schedule, the new one, the post's key, its old record (or empty), its new one.
if call('HGET', K.schedules, ARGV[1]) ~= ARGV[2] or (call('HGET', K.posts, ARGV[4]) or '') ~= ARGV[5] then return 0 end
call('HSET', K.schedules, ARGV[1], ARGV[3])
call('HSET', K.posts, ARGV[4], ARGV[6])
call('HINCRBY', K.due, ARGV[4], 1)
return 1
