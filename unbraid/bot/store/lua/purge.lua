-- Erase a channel. ARGV: 'off', 'channel' or 'space' (which of them the bot left), the present.
proceed_when_full()
local function erase(names)
  for name in names:gmatch('%S+') do call('UNLINK', K[name]) end
end
erase('messages order encodings placements members replies changed stale fresh spoiled aside trials lease')
erase('pins notes heirs spoke erasing schedules')
if ARGV[1] == 'off' then
  call('HSET', K.state, 'off', 1, 'settled', number(K.state, 'version'))
  call('HDEL', K.state, 'links', 'read_from', 'read_until', 'problem')
  return
end

local was_off = call('HEXISTS', K.state, 'off') == 1
erase('state cutoffs deleted')
local posts = call('HGETALL', K.posts)
erase('posts due quotes')
for at = 1, ARGV[1] == 'channel' and #posts or 0, 2 do
  -- A post in another channel is kept for the outbox, which finds nothing left to show and takes it down.
  local target = cjson.decode(posts[at + 1]).target
  if not KEYS[1]:find(':' .. target .. '}', 1, true) then
    call('HSET', K.posts, posts[at], posts[at + 1])
    call('HSET', K.due, posts[at], 1)
  end
end
-- For a day, the mark keeps late events from bringing messages back. A channel that was off stays off.
call('HSET', K.state, 'removed', ARGV[2])
if was_off and ARGV[1] == 'channel' then call('HSET', K.state, 'off', 1) else call('EXPIRE', K.state, 86400) end
