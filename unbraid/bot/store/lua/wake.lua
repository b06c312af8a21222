-- Queue channels for the workers, each at most once in a stream. ARGV: the stream's name, channels.
for at = 2, #ARGV do
  local place = ARGV[1] .. ' ' .. ARGV[at]
  if call('HEXISTS', K.queued, place) == 0 then
    call('HSET', K.queued, place, call('XADD', K[ARGV[1]], '*', 'channel', ARGV[at]))
  end
end
