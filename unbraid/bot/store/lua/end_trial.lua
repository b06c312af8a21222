-- Note that a worker outlived a trial, ARGV[1]. That holds true whether or not its lease does.
drop_pairs(ARGV[1], K.trials)
