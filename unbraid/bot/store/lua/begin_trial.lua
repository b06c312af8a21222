-- Note that a worker begins a trial, if its lease still holds. ARGV: token, the trial's name.
-- Returns how many others began it and never came back, or nothing.
if call('GET', K.lease) ~= ARGV[1] then return false end
proceed_when_full()
call('ZADD', K.trials, 0, ARGV[2] .. ' ' .. ARGV[1])
return #lookup(K.trials, ARGV[2]) - 1
