-- Note when kept messages were compared with the platform's. ARGV: pairs of time and id.
proceed_when_full()
for at = 1, #ARGV, 2 do call('ZADD', K.kept_checked, 'XX', ARGV[at], ARGV[at + 1]) end
