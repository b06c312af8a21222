-- Note that a worker outlived a trial, ARGV[1]. That holds true whether or not its lease does.
clear_trial(ARGV[1])
