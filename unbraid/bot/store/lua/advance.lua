-- Replace a schedule and queue its digest, unless another scheduler just did.
-- ARGV: the slot, the old schedule, the new one. For a digest there follow the post's key, its
-- old record (or empty) and its new one.
local slot, old_schedule, new_schedule, post, old_record, new_record = unpack(ARGV)
if call('HGET', K.schedules, slot) ~= old_schedule then return 0 end
if post and (call('HGET', K.posts, post) or '') ~= old_record then return 0 end
call('HSET', K.schedules, slot, new_schedule)
if post then
  call('HSET', K.posts, post, new_record)
  call('HINCRBY', K.due, post, 1)
end
return 1
