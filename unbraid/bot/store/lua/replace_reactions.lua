-- Put what history gave in place of stored messages' reactions. ARGV: when history was asked, and
-- JSON from each id to a list of name, count, whether a manager's, room, and room for a party's.
local asked = tonumber(ARGV[1])

local function standing(entries, name)
  local entry = entries[name]
  return entry and entry[2] > 0 and entry[2] .. ' ' .. entry[3]
end

local function replace(id, given, time)
  local old, entries, size = cjson.decode(call('HGET', K.reactions, id) or '{}'), {}, 0
  for name, entry in pairs(old) do
    if tonumber(entry[1]) > asked then entries[name], size = entry, size + 1 end
  end
  local parties = #given > 0 and parties_to(id)
  for _, reaction in ipairs(given) do
    local name, count, by_manager, room, party_room = unpack(reaction)
    local person = name:match(' (.*)')
    local has_room = size < (parties[person] and party_room or room)
    -- History does not date a reaction, so it may be from before its person asked to be forgotten.
    if has_room and not entries[name] and (old[name] or time > cutoff_of(person)) then
      entries[name], size = {standing(old, name) and old[name][1] or '0', count, by_manager}, size + 1
    end
  end

  for _, side in ipairs({old, entries}) do
    for name in pairs(side) do
      if standing(old, name) ~= standing(entries, name) then
        save_reactions(id, entries)
        return mark_unread(id)
      end
    end
  end
end

for id, given in pairs(cjson.decode(ARGV[2])) do
  local time = call('ZSCORE', K.order, id)
  if time then replace(id, given, tonumber(time)) end
end
