-- The conversations of the latest ARGV[3] messages from ARGV[1] to ARGV[2], and how many messages have none yet.
local ids = call('ZREVRANGEBYSCORE', K.order, ARGV[2], ARGV[1], 'LIMIT', 0, ARGV[3])
local seen, conversations, unplaced = {}, {}, 0
for _, placement in ipairs(values(K.placements, ids)) do
  local conversation = placement:match('^%S+')
  if not conversation then
    unplaced = unplaced + 1
  elseif not seen[conversation] then
    seen[conversation] = true
    conversations[#conversations + 1] = conversation
  end
end
local cut = #ids == tonumber(ARGV[3]) and call('ZSCORE', K.order, ids[#ids])
return {table.concat(conversations, ' '), unplaced, cut}
