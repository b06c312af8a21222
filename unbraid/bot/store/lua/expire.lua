-- One step of removing all up to a time. ARGV: that time, the retention in days.
-- Returns whether there may be more, and the backlog.
local cutoff, days = ARGV[1], ARGV[2]
proceed_when_full()

-- What expired under a shorter period stays out under this one.
if tonumber(days) > number(K.state, 'expired_days')
    and number(K.state, 'expired') > number(K.state, 'floor') then
  call('HSET', K.state, 'floor', call('HGET', K.state, 'expired'))
end

local ids = call('ZRANGEBYSCORE', K.order, '-inf', cutoff, 'LIMIT', 0, 100)
remove_some(ids, function(id)
  local time = call('ZSCORE', K.order, id)
  call('HSET', K.state, 'expired', time, 'expired_days', days)
  for _, waiting in ipairs({K.waiting_on_first_reply, K.waiting_on_helpers, K.waiting_on_asker}) do
    if call('ZSCORE', waiting, id) then call('ZADD', K.expired_open, time, time) end
  end
end)
if #ids == 0 then
  ids = call('ZRANGEBYSCORE', K.restored, '-inf', cutoff, 'LIMIT', 0, 100)
  remove_some(ids, function() end)
end
-- The queue counts those that expired in the last 30 days.
call('ZREMRANGEBYSCORE', K.expired_open, '-inf', string.format('%.0f', cutoff - 30 * 86400e6))

local tombstones = call('ZRANGEBYSCORE', K.deleted, '-inf', cutoff, 'LIMIT', 0, 500)
for _, id in ipairs(tombstones) do
  call('ZREM', K.deleted, id)
  call('HDEL', K.heirs, (id:gsub('^?', '')))
end
if #ids == 0 then call('ZREMRANGEBYSCORE', K.spoke, '-inf', cutoff) end
call('ZREMRANGEBYSCORE', K.awaited, '-inf', cutoff)
local read_from = tonumber(call('HGET', K.state, 'read_from'))
if read_from and read_from < tonumber(cutoff) then call('HSET', K.state, 'read_from', cutoff) end

-- These last for minutes, unless they were set while the clock was ahead.
for _, short_lived in ipairs({K.lease, K.sending, K.linked, K.suggested, K.resting}) do
  if call('TTL', short_lived) > 6 * 3600 then call('DEL', short_lived) end
end
return {#ids + #tombstones > 0 and 1 or 0, unpack(backlog())}
