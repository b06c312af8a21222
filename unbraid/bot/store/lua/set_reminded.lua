-- Note up to when some items' waits are named. ARGV: that time (empty to take it back), their ids.
for at = 2, #ARGV do
  if ARGV[1] == '' then
    call('ZREM', K.reminded, ARGV[at])
  elseif call('HEXISTS', K.messages, ARGV[at]) == 1 then
    call('ZADD', K.reminded, 'GT', ARGV[1], ARGV[at])
  end
end
