-- Messages with their placements. ARGV: 'messages' or 'or kept', then ids.
-- Each list comes back as one string, which a client parses far faster than many.
local ids = {unpack(ARGV, 2)}
local records, placements = {}, {}
local all_placements = values(K.placements, ids)
local kept = ARGV[1] == 'or kept' and values(K.kept_messages, ids) or {}
for at, record in ipairs(values(K.messages, ids)) do
  if (kept[at] or '') ~= '' then record = kept[at] end
  if record ~= '' then
    records[#records + 1] = record
    placements[#records] = all_placements[at]
  end
end
return {'[' .. table.concat(records, ',') .. ']', table.concat(placements, '\n')}
