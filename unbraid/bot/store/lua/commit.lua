-- Write a turn's results, if its lease still holds, and give the lease up. Returns the backlog, or nothing.
-- ARGV: token, context before, JSON of the results, then pairs of id and encoding.
if call('GET', K.lease) ~= ARGV[1] then return false end
proceed_when_full()
local results = cjson.decode(ARGV[3])

for at = 4, #ARGV, 2 do
  if call('SISMEMBER', K.spoiled, ARGV[at]) == 0 then call('HSET', K.encodings, ARGV[at], ARGV[at + 1]) end
end

local ranked = {}
for _, id in ipairs(results.ranked) do ranked[id] = true end
if #results.ranked > 0 then
  call('ZREM', K.stale, unpack(results.ranked))
  call('ZREM', K.fresh, unpack(results.ranked))
end
local function mark_later(ids)
  for _, id in ipairs(ids) do
    if not ranked[id] then mark_stale(id) end
  end
end

-- When a message changes conversation, all that may have followed it there are placed again.
local last_moved
for _, pair in ipairs(results.placements) do
  local id, placement = pair[1], pair[2]
  if call('HEXISTS', K.messages, id) == 1 then
    local old, new = conversation_of(id), placement:match('^%S+')
    call('HSET', K.placements, id, placement)
    if old ~= new then call('ZADD', K.members, 0, new .. ' ' .. id) end
    if old and old ~= new then
      call('ZREM', K.members, old .. ' ' .. id)
      if #lookup(K.members, old, 1) == 0 then call('HDEL', K.notes, old) end
      mark_later(lookup(K.replies, id))
      last_moved = id
    end
  end
end
if last_moved then
  local position = call('ZRANK', K.order, last_moved)
  mark_later(call('ZRANGE', K.order, position + 1, position + tonumber(ARGV[2])))
end

local link = results.link
if link ~= cjson.null and call('HEXISTS', K.state, 'links') == 1 and call('HEXISTS', K.posts, link.key) == 0 then
  if call('SET', K.linked, 1, 'NX', 'PX', link.pause) then
    call('HSET', K.posts, link.key, link.record)
    call('HINCRBY', K.due, link.key, 1)
  end
end

if results.version > 0 and call('EXISTS', K.stale) == 0 then call('HSET', K.state, 'settled', results.version) end
call('HDEL', K.state, 'attempts')
call('DEL', K.lease, K.spoiled, K.trials)
return backlog()
