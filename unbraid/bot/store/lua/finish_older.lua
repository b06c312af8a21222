-- Note that a batch of older history is done, unless it was withdrawn meanwhile.
-- ARGV: its heading, and how many of its messages could not be read.
if call('HGET', K.older, '#') ~= ARGV[1] then return end
call('UNLINK', K.older)
call('HSET', K.state, 'older_reached', cjson.decode(ARGV[1]).reached)
call('HINCRBY', K.state, 'older_skipped', ARGV[2])
