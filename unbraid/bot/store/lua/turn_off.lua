-- Erase a channel and take no more of it. ARGV: the names of the keys that go.
proceed_when_full()
for _, name in ipairs(ARGV) do call('UNLINK', K[name]) end
call('HSET', K.state, 'off', 1, 'settled', number(K.state, 'version'))
call('HDEL', K.state, 'links', 'suggests', 'read_from', 'read_until', 'gap_from', 'gap_until', 'unchecked_until')
call('HDEL', K.state, 'events_missing_since', 'problem', 'reminder_problem', 'link_problem')
call('HDEL', K.state, 'keeps_solved', 'older_from', 'older_until', 'older_reached', 'older_problem')
