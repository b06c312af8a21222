-- Take a channel's lease, and read its earliest stale messages with their context.
-- ARGV: token, lease in ms, the engine's fingerprint, how many messages a placement depends on
-- before it and after it, and the most to rank.
local token, fingerprint = ARGV[1], ARGV[3]
local before, after, limit = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])

-- A change makes stale every message whose context holds it, and every native reply to it. A job
-- also places again the last few before its stale ones, so a removal makes the one before it stale.
local function take_in_changes()
  local changes, marked_to = call('ZRANGE', K.changed, 0, 1999, 'WITHSCORES'), 0
  for at = 1, #changes, 2 do
    if call('ZCARD', K.stale) > 4000 then break end  -- The rest is for the next pass.
    local id, time = changes[at], changes[at + 1]
    call('ZREM', K.changed, id)
    -- Earlier messages of the same instant are not stale, and a worker's cache may end in them.
    local position = call('ZSCORE', K.order, id) == time and call('ZRANK', K.order, id)
    local first = math.max(marked_to, position or call('ZCOUNT', K.order, '-inf', '(' .. time) - 1)
    marked_to = call('ZCOUNT', K.order, '-inf', time) + before
    if first < marked_to then
      local run = call('ZRANGE', K.order, first, marked_to - 1, 'WITHSCORES')
      for place = 1, #run, 2 do call('ZADD', K.stale, run[place + 1], run[place]) end
    end
    for _, reply in ipairs(lookup(K.replies, id)) do mark_stale(reply) end
    call('ZADD', K.unread, time, id)
  end
  if call('EXISTS', K.changed) == 0 then
    call('HSET', K.state, 'pass_version', number(K.state, 'version'))
  end
end

local function retry_unfinished()
  call('ZUNIONSTORE', K.stale, 2, K.stale, K.unfinished, 'AGGREGATE', 'MAX')
  call('ZUNIONSTORE', K.unread, 2, K.unread, K.unfinished, 'AGGREGATE', 'MAX')
  call('DEL', K.trials)
end

-- The positions from the first stale message to just past the last that lies within the limit.
local function earliest_stale_range()
  local stale = call('ZRANGE', K.stale, 0, limit - 1)
  if #stale == 0 then return 0, 0 end
  local start = call('ZRANK', K.order, stale[1])
  for at = #stale, 1, -1 do
    local stop = call('ZRANK', K.order, stale[at]) + 1
    if stop - start <= limit then return start, stop end
  end
end

local holder = call('GET', K.lease)
if holder and holder ~= token then return 'busy' end
local must_retry = is_retry_due()
if call('EXISTS', K.changed, K.stale) == 0 and not must_retry then return 'idle' end
call('SET', K.lease, token, 'PX', ARGV[2])
call('DEL', K.spoiled)

-- A pass ranks all that is stale, oldest first, before it takes in later changes. So an old
-- message that is edited again and again cannot keep the new ones waiting.
if call('EXISTS', K.stale) == 0 then
  take_in_changes()
  if must_retry then retry_unfinished() end
end
if call('HGET', K.state, 'engine') ~= fingerprint then
  call('UNLINK', K.encodings, K.aside, K.trials)
  call('ZUNIONSTORE', K.stale, 1, K.order)
  call('HSET', K.state, 'engine', fingerprint)
end

local start, stop = earliest_stale_range()
local first = math.max(0, start - after - before)
local ids = stop > 0 and call('ZRANGE', K.order, first, stop + after - 1) or {}
local encodings = values(K.encodings, ids)

-- Of the context, only a message that has no encoding needs its record.
local sizes, wanted, is_placed, placed = {}, {}, {}, {}
for at, encoding in ipairs(encodings) do
  sizes[at] = #encoding
  local to_place = first + at > start - after and first + at <= stop
  if to_place then placed[#placed + 1] = ids[at] end
  if to_place or encoding == '' then
    wanted[#wanted + 1] = ids[at]
    is_placed[#wanted] = to_place
  end
end

local records, distant = values(K.messages, wanted), {}
for at, record in ipairs(records) do
  for _, target in ipairs(is_placed[at] and decode(record).targets or {}) do
    local position = call('ZRANK', K.order, target)
    if position and position < first then distant[target] = conversation_of(target) or nil end
  end
end

local header = {
  ids = ids,
  start = start - first,
  stop = stop - first,
  sizes = sizes,
  distant = distant,
  placements = values(K.placements, ids),
  pins = values(K.pins, placed),
  aside = call('SMEMBERS', K.aside),
  retried = call('HINCRBY', K.state, 'attempts', 1) > 1,
}
return {cjson.encode(header), '[' .. table.concat(records, ',') .. ']', table.concat(encodings)}
