-- Add a reaction or take it away. ARGV: the message, the emoji, the person, the entry, and the
-- room for it and for a party's, all as in reactions.py. Returns the backlog.
local id, emoji, person = ARGV[1], ARGV[2], ARGV[3]
local time, count, by_manager = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local room, party_room = tonumber(ARGV[7]), tonumber(ARGV[8])
local registered, off = unpack(call('HMGET', K.state, 'registered', 'off'))
if not registered or off or time <= cutoff_of(person) then return {0, 0} end

local is_stored = call('HEXISTS', K.messages, id) == 1
local entries = cjson.decode(call('HGET', is_stored and K.reactions or K.early_reactions, id) or '{}')
local name = emoji .. ' ' .. person
local old, unnamed = entries[name], entries[emoji .. ' ']
if old and tonumber(old[1]) > time then return backlog() end

-- In a full record, the reaction that was taken back longest ago gives way.
local function make_room()
  local size, oldest = 0, nil
  for other, entry in pairs(entries) do
    size = size + 1
    if entry[2] == 0 and (not oldest or entry[1] < entries[oldest][1]) then oldest = other end
  end
  if size < room or (size < party_room and parties_to(id)[person]) then return true end
  if oldest then entries[oldest] = nil end
  return oldest
end

if not old and not make_room() then return backlog() end
entries[name] = {ARGV[4], count, by_manager}
-- History counted this person without naming them. A forum's tag is nobody's to take away.
if count == 0 and not old and unnamed and unnamed[2] > 0 and unnamed[3] == 0 then
  unnamed[2] = unnamed[2] - 1
end

if is_stored then
  save_reactions(id, entries)
  mark_unread(id)
else
  call('HSET', K.early_reactions, id, cjson.encode(entries))
  if call('TTL', K.early_reactions) < 0 then call('EXPIRE', K.early_reactions, 600) end
end
return backlog()
