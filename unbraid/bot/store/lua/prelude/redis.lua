-- Reading and erasing the shapes that keys have. K is the table of one owner's keys, from keys.py.
local call = redis.call
setmetatable(K, {__index = function(_, name) error('keys.py declares no key ' .. name) end})

local function number(key, field)
  return tonumber(call('HGET', key, field)) or 0
end

-- An index is a sorted set of "left right" pairs. This gives every right of one left.
local function lookup(index, left, limit)
  local found = call('ZRANGEBYLEX', index, '[' .. left .. ' ', '(' .. left .. '!', 'LIMIT', 0, limit or -1)
  for at, pair in ipairs(found) do found[at] = pair:sub(#left + 2) end
  return found
end

-- Likewise, those from one right to another.
local function lookup_between(index, left, first, last)
  local found = call('ZRANGEBYLEX', index, '[' .. left .. ' ' .. first, '[' .. left .. ' ' .. last)
  for at, pair in ipairs(found) do found[at] = pair:sub(#left + 2) end
  return found
end

-- The fields' values, empty where there is none. Lua cannot unpack much more than a thousand at once.
local function values(key, fields)
  local found = {}
  for first = 1, #fields, 1000 do
    for _, value in ipairs(call('HMGET', key, unpack(fields, first, math.min(#fields, first + 999)))) do
      found[#found + 1] = value or ''
    end
  end
  return found
end

-- A full Redis refuses a script's first write if that could use memory, and lets all later ones through.
local function proceed_when_full()
  call('DEL', K.nothing)
end

-- Give `visit` about a hundred of a hash's fields and values. Returns the next cursor, if any.
local function scan_step(hash, cursor, visit)
  local following, found = unpack(call('HSCAN', hash, cursor, 'COUNT', 100))
  for at = 1, #found, 2 do visit(found[at], found[at + 1]) end
  return following ~= '0' and following or nil
end

local function drop_field(name, hash)
  call('HDEL', hash, name)
end

local function drop_member(name, set)
  call('SREM', set, name)
end

local function drop_score(name, sorted_set)
  call('ZREM', sorted_set, name)
end

local function drop_pairs(left, index)
  call('ZREMRANGEBYLEX', index, '[' .. left .. ' ', '(' .. left .. '!')
end
