-- Acknowledge and drop entries. ARGV: the group, then pairs of stream and entry.
for at = 2, #ARGV, 2 do
  call('XACK', K[ARGV[at]], ARGV[1], ARGV[at + 1])
  call('XDEL', K[ARGV[at]], ARGV[at + 1])
end
