-- Acknowledge and drop entries. ARGV: the group, then triples of stream, entry and channel.
for at = 2, #ARGV, 3 do
  local stream, entry = ARGV[at], ARGV[at + 1]
  -- If a restart lost the start of this job, the entry still stands for later changes,
  -- and is left to be taken again.
  if call('HGET', K.queued, stream .. ' ' .. ARGV[at + 2]) ~= entry then
    call('XACK', K[stream], ARGV[1], entry)
    call('XDEL', K[stream], entry)
  end
end
