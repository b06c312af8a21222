-- What a change leaves for the worker and the outbox to do.

local function mark_changed(id, time)
  call('ZADD', K.changed, time, id)
  call('HINCRBY', K.state, 'version', 1)
end

-- Have the items around a message read again, although its words are the same.
local function mark_unread(id)
  local time = call('ZSCORE', K.order, id)
  if not time then return end
  call('ZADD', K.unread, time, id)
  call('HINCRBY', K.state, 'version', 1)
end

local function mark_stale(id)
  local time = call('ZSCORE', K.order, id)
  if time then call('ZADD', K.stale, time, id) end
end

local function correct_posts(source)
  for _, post in ipairs(lookup(K.quotes, source)) do call('HINCRBY', K.due, post, 1) end
end

-- Note messages that a job failed on. Each retry in a row waits four times as long as the last.
local function mark_unfinished(ids)
  for _, id in ipairs(ids) do
    local time = call('ZSCORE', K.order, id)
    if time then call('ZADD', K.unfinished, time, id) end
  end
  if call('EXISTS', K.resting) == 0 then
    local retries = call('HINCRBY', K.state, 'retries', 1) - 1
    call('SET', K.resting, 1, 'EX', math.min(5 * 4 ^ retries, 3600))
  end
end

local function is_retry_due()
  return call('EXISTS', K.unfinished) == 1 and call('EXISTS', K.resting) == 0
end

-- If all that was ranked is also read, say so to those who wait, and return true.
local function settle_if_read()
  if call('EXISTS', K.unread, K.unread_conversations) > 0 then return false end
  local settled = math.max(number(K.state, 'settled'), number(K.state, 'ranked'))
  call('HSET', K.state, 'settled', settled, 'was_read', 1)
  return true
end

-- Whether the channel has work for a worker, and posts to send.
local function backlog()
  local waiting = call('EXISTS', K.changed, K.stale, K.unread, K.unread_conversations)
  return {(waiting > 0 or is_retry_due()) and 1 or 0, call('EXISTS', K.due)}
end

-- Stop a worker from writing back what it is making of a message.
local function spoil(id)
  if call('EXISTS', K.lease) == 1 then call('SADD', K.spoiled, id) end
end
