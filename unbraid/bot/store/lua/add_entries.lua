-- Add the entries that a key lacks. ARGV: its name, its type, then pairs of entry and value.
local key, kind = K[ARGV[1]], ARGV[2]
for at = 3, #ARGV, 2 do
  local entry, value = ARGV[at], ARGV[at + 1]
  if kind == 'hash' then
    call('HSETNX', key, entry, value)
  elseif kind == 'zset' then
    call('ZADD', key, 'NX', value, entry)
  else
    call('SADD', key, entry)
  end
end
