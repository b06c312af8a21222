-- The key of a space's hashes of people. It becomes ARGV[1] if there is none yet.
proceed_when_full()
call('SETNX', K.secret, ARGV[1])
return call('GET', K.secret)
