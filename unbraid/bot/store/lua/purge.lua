-- Erase a channel. ARGV: 'off', 'channel' or 'space' (which of them the bot left), the present,
-- the channel's id, then the names of the keys that go whole.
proceed_when_full()
for at = 4, #ARGV do call('UNLINK', K[ARGV[at]]) end
if ARGV[1] == 'off' then
  call('HSET', K.state, 'off', 1, 'settled', number(K.state, 'version'))
  call('HDEL', K.state, 'links', 'read_from', 'read_until', 'problem')
  return
end

local was_off = call('HEXISTS', K.state, 'off') == 1
local posts = call('HGETALL', K.posts)
call('UNLINK', K.state, K.posts, K.due, K.quotes)
for at = 1, ARGV[1] == 'channel' and #posts or 0, 2 do
  -- A post in another channel is kept for the outbox, which finds nothing left to show and takes it down.
  local target = cjson.decode(posts[at + 1]).target
  if target ~= ARGV[3] then
    call('HSET', K.posts, posts[at], posts[at + 1])
    call('HSET', K.due, posts[at], 1)
  end
end
-- For a day, the mark keeps late events from bringing messages back. A channel that was off stays off.
call('HSET', K.state, 'removed', ARGV[2])
if was_off and ARGV[1] == 'channel' then call('HSET', K.state, 'off', 1) else call('EXPIRE', K.state, 86400) end
