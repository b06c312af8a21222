-- The head of a channel's queue. ARGV: the time after which a wait must have begun, the time up to
-- which it is stale, and the most to give of each group.
-- Returns how many expired, and then for each of helpers, asker, and the stale of both: how many
-- there are, and the ids and times of those that have waited longest.
local since, stale, limit = ARGV[1], ARGV[2], ARGV[3]
local fresh_after = tonumber(since) > tonumber(stale) and since or stale

local function part(set, after, until_)
  local head = call('ZRANGEBYSCORE', set, '(' .. after, until_, 'WITHSCORES', 'LIMIT', 0, limit)
  return {call('ZCOUNT', set, '(' .. after, until_), head}
end

return {
  call('ZCARD', K.expired_open),
  part(K.waiting_on_helpers, fresh_after, '+inf'),
  part(K.waiting_on_asker, fresh_after, '+inf'),
  part(K.waiting_on_helpers, since, stale),
  part(K.waiting_on_asker, since, stale),
}
