-- Take a channel's lease and read its earliest stale messages with their context.
-- ARGV: token, lease in ms, the engine's fingerprint, context before, context after, the most to rank.
local token, before, after, limit = ARGV[1], tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local holder = call('GET', K.lease)
if holder and holder ~= token then return 'busy' end
if call('EXISTS', K.changed, K.stale) == 0 then return 'idle' end
call('SET', K.lease, token, 'PX', ARGV[2])
call('DEL', K.spoiled)

if call('HGET', K.state, 'engine') ~= ARGV[3] then
  call('UNLINK', K.encodings, K.aside, K.trials)
  call('ZUNIONSTORE', K.stale, 1, K.order)
  call('HSET', K.state, 'engine', ARGV[3])
end

-- A change makes stale every message whose context holds it, and every native reply to it.
local changes, marked = call('ZPOPMIN', K.changed, 2000), 0
for at = 1, #changes, 2 do
  local time = changes[at + 1]
  local first = math.max(marked, call('ZCOUNT', K.order, '-inf', '(' .. time) - after)
  marked = call('ZCOUNT', K.order, '-inf', time) + before
  if first < marked then
    local run = call('ZRANGE', K.order, first, marked - 1, 'WITHSCORES')
    for each = 1, #run, 2 do call('ZADD', K.stale, run[each + 1], run[each]) end
  end
  for _, reply in ipairs(lookup(K.replies, changes[at])) do mark_stale(reply) end
end
local version = call('EXISTS', K.changed) == 0 and number(K.state, 'version') or 0

local stale = call('ZRANGE', K.stale, 0, limit - 1)
local start, stop = 0, 0
if #stale > 0 then
  start = call('ZRANK', K.order, stale[1])
  for at = #stale, 1, -1 do
    stop = call('ZRANK', K.order, stale[at]) + 1
    if stop - start <= limit then break end
  end
end
local first = math.max(0, start - before)
local ids = #stale > 0 and call('ZRANGE', K.order, first, stop + after - 1) or {}
local records, encodings = values(K.messages, ids), values(K.encodings, ids)

local sizes, distant, ranked = {}, {}, {}
for at, encoding in ipairs(encodings) do sizes[at] = #encoding end
for at = start - first + 1, stop - first do
  ranked[#ranked + 1] = ids[at]
  for _, target in ipairs(decode(records[at]).targets) do
    if (call('ZRANK', K.order, target) or first) < first then distant[target] = conversation_of(target) or nil end
  end
end

return {
  cjson.encode({
    start = start - first, stop = stop - first, version = version, sizes = sizes, distant = distant,
    placements = values(K.placements, ids), pins = values(K.pins, ranked),
    aside = call('SMEMBERS', K.aside), fresh = call('ZRANGE', K.fresh, 0, limit),
    retried = call('HINCRBY', K.state, 'attempts', 1) > 1,
  }),
  '[' .. table.concat(records, ',') .. ']',
  table.concat(encodings),
}
