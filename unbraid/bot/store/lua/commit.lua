-- Write a ranking job's results, if its lease still holds, and give the lease up.
-- ARGV: token, context before, JSON of the results, then pairs of id and encoding.
-- Returns whether more is to be ranked and whether posts are due, or nothing.
if call('GET', K.lease) ~= ARGV[1] then return false end
proceed_when_full()
local results = cjson.decode(ARGV[3])

local ranked = {}
for _, id in ipairs(results.ranked) do ranked[id] = true end

local function rank_again(ids)
  for _, id in ipairs(ids) do
    if not ranked[id] then mark_stale(id) end
  end
end

-- Returns whether the message came from another conversation.
local function write_placement(id, placement)
  local old, new = conversation_of(id), placement:match('^%S+')
  call('HSET', K.placements, id, placement)
  call('ZADD', K.unread, call('ZSCORE', K.order, id), id)
  if old == new then return false end
  call('ZADD', K.members, 0, new .. ' ' .. id)
  if old then leave_conversation(old, id) end
  return old
end

for at = 4, #ARGV, 2 do
  local id, encoding = ARGV[at], ARGV[at + 1]
  if call('SISMEMBER', K.spoiled, id) == 0 then call('HSET', K.encodings, id, encoding) end
end

if #results.ranked > 0 then
  for _, set in ipairs({K.stale, K.unfinished}) do
    call('ZREM', set, unpack(results.ranked))
  end
  if results.failed then mark_unfinished(results.ranked) end
end

-- When a message changes conversation, all that may have followed it there are placed again.
local last_moved
for _, pair in ipairs(results.placements) do
  local id, placement = pair[1], pair[2]
  if call('HEXISTS', K.messages, id) == 1 and write_placement(id, placement) then
    rank_again(lookup(K.replies, id))
    last_moved = id
  end
end
if last_moved then
  local position = call('ZRANK', K.order, last_moved)
  rank_again(call('ZRANGE', K.order, position + 1, position + tonumber(ARGV[2])))
end

if call('EXISTS', K.stale) == 0 then
  call('HSET', K.state, 'ranked', number(K.state, 'pass_version'))
end
call('HDEL', K.state, 'attempts')
call('DEL', K.lease, K.spoiled, K.trials)
return {call('EXISTS', K.changed, K.stale), call('EXISTS', K.due)}
