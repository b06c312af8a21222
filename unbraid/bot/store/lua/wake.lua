-- Queue channels for the workers, each at most once in a stream. ARGV: the stream's name, channels.
for at = 2, #ARGV do
  if call('SADD', K.queued, ARGV[1] .. ' ' .. ARGV[at]) == 1 then call('XADD', K[ARGV[1]], '*', 'channel', ARGV[at]) end
end
