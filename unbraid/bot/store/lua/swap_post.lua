-- Replace a post's record if it is still the one that was read. An empty record means none.
-- ARGV: the post's key, the old record, the new one, and what becomes of its being due. That is
-- 'due', empty for no change, or the count that was read, which is cleared unless it has grown.
local post, old, new, due = unpack(ARGV)
if (call('HGET', K.posts, post) or '') ~= old then return 0 end

local function sources_of(record)
  return record ~= '' and cjson.decode(record).sources or {}
end

if old ~= '' then proceed_when_full() end
for _, source in ipairs(sources_of(old)) do call('ZREM', K.quotes, source .. ' ' .. post) end
if new == '' then call('HDEL', K.posts, post) else call('HSET', K.posts, post, new) end
for _, source in ipairs(sources_of(new)) do call('ZADD', K.quotes, 0, source .. ' ' .. post) end

if due == 'due' then
  call('HINCRBY', K.due, post, 1)
elseif new == '' or call('HGET', K.due, post) == due then
  call('HDEL', K.due, post)
end

-- After a removal the records have a time to live, which their indexes share.
local time_to_live = call('PTTL', K.posts)
if time_to_live > 0 then
  call('PEXPIRE', K.quotes, time_to_live)
  call('PEXPIRE', K.due, time_to_live)
end
return 1
