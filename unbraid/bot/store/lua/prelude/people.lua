-- Whose messages are kept out, and what else goes with them.

-- The keyed hash that stands for a person after a removal, as in ingest.py.
local function alias_of(person, secret)
  return '#' .. redis.sha1hex(secret .. person)
end

local function is_alias(person)
  return person:sub(1, 1) == '#'
end

-- Up to when a person's messages are kept out of a channel.
local function cutoff_of(person)
  local cutoff = call('HGET', K.cutoffs, person)
  local secret = not cutoff and call('HGET', K.state, 'secret')
  if secret then cutoff = call('HGET', K.cutoffs, alias_of(person, secret)) end
  return tonumber(cutoff) or 0
end

-- The channels that a person follows or mutes are their choice, and stay.
local function drop_catch_up_periods(person, hash)
  local record = cjson.decode(call('HGET', hash, person) or '{}')
  local choices = {}
  for _, name in ipairs({'added', 'muted'}) do
    if record[name] and #record[name] > 0 then choices[name] = record[name] end
  end
  if next(choices) then call('HSET', hash, person, cjson.encode(choices)) else call('HDEL', hash, person) end
end

-- One who has spoken since their cut-off still has messages here.
local function drop_speaker(person, spoke)
  local latest = tonumber(call('ZSCORE', spoke, person))
  if latest and latest <= cutoff_of(person) then call('ZREM', spoke, person) end
end
