-- Extend a lease that is still held; 0 ms gives it up. ARGV: the lease's name, token, ms.
if call('GET', K[ARGV[1]]) ~= ARGV[2] then return 0 end
return call('PEXPIRE', K[ARGV[1]], ARGV[3])
