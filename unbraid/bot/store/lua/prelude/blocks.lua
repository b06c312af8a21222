-- A set of byte strings of one width, in order, that is compact and changes in small steps.
--
-- It is a sorted set whose members are blocks: runs of neighbouring entries, joined. Redis orders
-- the blocks by their bytes, so an entry's block is the last one that does not start after it.
-- An entry is known by its first NAME bytes, and the rest is its value.
local NAME, BLOCK_BYTES = 16, 448

-- The bound that lies just after all that starts with `name`.
local function past(name)
  local at = #name
  while at > 0 and name:byte(at) == 255 do at = at - 1 end
  if at == 0 then return '+' end
  return '(' .. name:sub(1, at - 1) .. string.char(name:byte(at) + 1)
end

-- Lua compares strings by the server's locale, so names are compared as numbers.
local function is_before(block, offset, name)
  local own_high, own_middle, own_low = struct.unpack('>I6I6I4', block, offset + 1)
  local high, middle, low = struct.unpack('>I6I6I4', name)
  if own_high ~= high then return own_high < high end
  if own_middle ~= middle then return own_middle < middle end
  return own_low < low
end

-- The offset of a block's first entry that is not before `name`.
local function offset_of(block, width, name)
  local first, last = 0, #block / width
  while first < last do
    local middle = math.floor((first + last) / 2)
    if is_before(block, middle * width, name) then first = middle + 1 else last = middle end
  end
  return first * width
end

-- Put `entry`, which may be empty, where the entry of a name is or would be.
local function replace_entry(set, width, name, entry)
  local old = call('ZREVRANGEBYLEX', set, past(name), '-', 'LIMIT', 0, 1)[1]
  old = old or call('ZRANGE', set, 0, 0)[1] or ''
  local offset = offset_of(old, width, name)
  local is_there = old:sub(offset + 1, offset + NAME) == name
  local new = old:sub(1, offset) .. entry .. old:sub(offset + 1 + (is_there and width or 0))
  if new == old then return end
  -- By its place, so that the block is not written to Redis's log a second time.
  if old ~= '' then
    local place = call('ZRANK', set, old)
    call('ZREMRANGEBYRANK', set, place, place)
  end
  if #new > BLOCK_BYTES then
    -- A run grows at its end, so a cut there leaves full blocks behind.
    local cut = math.max(offset, math.floor(#new / width / 2) * width)
    call('ZADD', set, 0, new:sub(1, cut), 0, new:sub(cut + 1))
  elseif new ~= '' then
    call('ZADD', set, 0, new)
  end
end

local function put_entry(set, entry)
  replace_entry(set, #entry, entry:sub(1, NAME), entry)
end

local function drop_entry(set, width, name)
  replace_entry(set, width, name, '')
end

-- The entries from the name `first` to just before `stop`, joined: the last `limit` or so of them.
local function entries_between(set, width, first, stop, limit)
  local last = call('ZREVRANGEBYLEX', set, '(' .. stop, '-', 'LIMIT', 0, 1)[1]
  if not last then return '' end
  local parts = {last:sub(1, offset_of(last, width, stop))}
  local bytes, earliest = #parts[1], last
  while bytes < limit * width and offset_of(earliest, width, first) == 0 do
    local wanted = math.ceil((limit * width - bytes) / BLOCK_BYTES)
    local inside = call('ZREVRANGEBYLEX', set, '(' .. earliest, '[' .. first, 'LIMIT', 0, wanted)
    local blocks = #inside > 0 and inside or call('ZREVRANGEBYLEX', set, '(' .. earliest, '-', 'LIMIT', 0, 1)
    if #blocks == 0 then break end
    for _, block in ipairs(blocks) do
      parts[#parts + 1], bytes, earliest = block, bytes + #block, block
    end
  end
  parts[#parts] = parts[#parts]:sub(offset_of(parts[#parts], width, first) + 1)
  return table.concat(parts)
end
