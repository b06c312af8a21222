-- How far the worker has come with the period from ARGV[1] to ARGV[2].
local function count(set) return call('ZCOUNT', set, ARGV[1], ARGV[2]) end

local set_aside = 0
for _, id in ipairs(call('SMEMBERS', K.aside)) do
  local time = tonumber(call('ZSCORE', K.order, id))
  if time and time >= tonumber(ARGV[1]) and time <= tonumber(ARGV[2]) then
    set_aside = set_aside + 1
  end
end
local is_behind = count(K.changed) + count(K.stale) + count(K.unread) > 0
  or call('EXISTS', K.unread_conversations) == 1
return {
  count(K.order),
  count(K.changed),
  count(K.unfinished) + set_aside,
  call('HEXISTS', K.state, 'was_read'),
  is_behind and 1 or 0,
}
