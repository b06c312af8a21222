-- Put what history gave in place of stored messages' reactions.
-- ARGV: when history was asked, and JSON from each id to its entries, as in reactions.py.
local asked = tonumber(ARGV[1])

local function count_of(entry)
  return entry and entry[2] or 0
end

local function replace(id, entries, time)
  local old, is_changed = cjson.decode(call('HGET', K.reactions, id) or '{}'), false
  for name in pairs(entries) do
    -- History does not date a reaction, so it may be from before its person asked to be forgotten.
    if not old[name] and time <= cutoff_of(name:match(' (.*)')) then entries[name] = nil end
  end
  for name, entry in pairs(old) do
    if tonumber(entry[1]) > asked then entries[name] = entry end
    is_changed = is_changed or count_of(entries[name]) ~= entry[2]
  end
  for name, entry in pairs(entries) do
    is_changed = is_changed or not old[name] or old[name][3] ~= entry[3]
  end
  if is_changed then
    save_reactions(id, entries)
    mark_unread(id)
  end
end

for id, entries in pairs(cjson.decode(ARGV[2])) do
  local time = call('ZSCORE', K.order, id)
  if time then replace(id, entries, tonumber(time)) end
end
