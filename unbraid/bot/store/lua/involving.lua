-- The latest messages of a period that a person wrote, that mention them, or that natively reply
-- to them. ARGV: the person, the period's start and end, the most messages to search, and the most
-- to return.
local person, limit = ARGV[1], tonumber(ARGV[5])
local ids = call('ZREVRANGEBYSCORE', K.order, ARGV[3], ARGV[2], 'LIMIT', 0, ARGV[4])
local times, addressed = {}, {}

local function is_theirs(id)
  local record = id ~= cjson.null and call('HGET', K.messages, id)
  return record and decode(record).author == person
end

for _, record in ipairs(values(K.messages, ids)) do
  local fields = cjson.decode(record)
  local time, author, mentions, reply_to = fields[2], fields[4], fields[6], fields[7]
  if author == person then
    times[#times + 1] = string.format('%.0f', time)
  elseif #addressed < limit then
    local is_for_them = is_theirs(reply_to)
    for _, mentioned in ipairs(mentions) do is_for_them = is_for_them or mentioned == person end
    if is_for_them then addressed[#addressed + 1] = record end
  end
end
return {table.concat(times, ' '), '[' .. table.concat(addressed, ',') .. ']'}
