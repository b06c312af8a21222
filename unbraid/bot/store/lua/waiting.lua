-- The head of a channel's queue. ARGV: the time after which a wait must have begun, the time up to
-- which it is stale, and the most to give of each group.
-- Returns how many expired, and then for each sorted set, first of the fresh and then of the stale:
-- how many there are, and the ids and times of those that have waited longest.
local since, stale, limit = ARGV[1], ARGV[2], ARGV[3]
local fresh_after = tonumber(since) > tonumber(stale) and since or stale

local function part(set, after, until_)
  local head = call('ZRANGEBYSCORE', set, '(' .. after, until_, 'WITHSCORES', 'LIMIT', 0, limit)
  return {call('ZCOUNT', set, '(' .. after, until_), head}
end

local sets = {K.waiting_on_first_reply, K.waiting_on_helpers, K.waiting_on_asker}
local found = {call('ZCARD', K.expired_open)}
for _, set in ipairs(sets) do found[#found + 1] = part(set, fresh_after, '+inf') end
for _, set in ipairs(sets) do found[#found + 1] = part(set, since, stale) end
return found
