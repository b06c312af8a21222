-- Take a lease that nobody holds. ARGV: the lease's name, token, ms.
proceed_when_full()
return call('SET', K[ARGV[1]], ARGV[2], 'NX', 'PX', ARGV[3])
