-- Add a reaction or take it away. ARGV: the message, the emoji, the person, then the entry, as in
-- reactions.py. Returns the backlog.
local id, emoji, person = ARGV[1], ARGV[2], ARGV[3]
local time, count, by_manager = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local registered, off = unpack(call('HMGET', K.state, 'registered', 'off'))
if not registered or off or time <= cutoff_of(person) then return {0, 0} end

local is_stored = call('HEXISTS', K.messages, id) == 1
local entries = cjson.decode(call('HGET', is_stored and K.reactions or K.early_reactions, id) or '{}')
local old, unnamed = entries[emoji .. ' ' .. person], entries[emoji .. ' ']
if old and tonumber(old[1]) > time then return backlog() end
entries[emoji .. ' ' .. person] = {ARGV[4], count, by_manager}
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
