-- Whose messages are kept out.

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
