-- Keep nothing any more. ARGV: the present, then the names of the keys that go.
proceed_when_full()
for at = 2, #ARGV do call('UNLINK', K[ARGV[at]]) end
call('HDEL', K.state, 'keeps_solved', 'older_from', 'older_until', 'older_reached', 'older_problem')
call('HSET', K.state, 'kept_dropped', ARGV[1])
