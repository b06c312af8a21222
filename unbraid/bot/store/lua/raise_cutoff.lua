-- As opt_out.lua, but a later cut-off stays. ARGV: the person, the time.
if tonumber(ARGV[2]) > number(K.cutoffs, ARGV[1]) then call('HSET', K.cutoffs, ARGV[1], ARGV[2]) end
erase_person(ARGV[1], {})
