-- Erase a channel that the bot is no longer in. ARGV: the cause ('channel', 'space' or 'moved'),
-- the channel's id, the present, the names of the keys that go now, the names of those that go
-- later, and after how many seconds.
local cause, channel, present, erased, kept, seconds = unpack(ARGV)
proceed_when_full()

-- If the bot comes back, history will tell which of the quoted messages were deleted meanwhile.
for _, pair in ipairs(call('ZRANGE', K.quotes, 0, -1)) do
  local id = pair:match('^%S+')
  local time = call('ZSCORE', K.order, id)
  if time then call('ZADD', K.awaited, time, id) end
end

-- The outbox finds nothing left to show in a post elsewhere, and takes it down.
if cause == 'channel' then
  for _, record in ipairs(call('HVALS', K.posts)) do
    local post = cjson.decode(record)
    if post.target ~= channel then call('HINCRBY', K.due, post.key, 1) end
  end
end

for name in erased:gmatch('%S+') do call('UNLINK', K[name]) end
for name in kept:gmatch('%S+') do call('EXPIRE', K[name], seconds) end

-- The managers' choices stay for good. The mark keeps late events from bringing messages back.
local fields = {'off', 'floor', 'retention', 'managers_correct', 'expired', 'expired_days'}
local found = call('HMGET', K.state, unpack(fields))
call('DEL', K.state)
call('HSET', K.state, 'removed', present)
if cause ~= 'moved' and (found[1] or found[2] or found[3] or found[4]) then
  for at, field in ipairs(fields) do
    if found[at] then call('HSET', K.state, field, found[at]) end
  end
else
  call('EXPIRE', K.state, 86400)
end
