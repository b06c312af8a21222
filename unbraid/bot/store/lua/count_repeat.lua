-- Note which kept answer a question repeats. ARGV: the question, and the answer's or nothing.
local question, repeated = ARGV[1], ARGV[2]
if call('SREM', K.kept_to_compare, question) == 0 then return end
if (call('HGET', K.kept_repeats, question) or '') ~= '' then return end

-- Where several kept answers have the same question, one of them counts all its repeats.
local first = call('HGET', K.kept_repeats, repeated)
if first and call('HEXISTS', K.kept, first) == 1 then repeated = first end
if repeated == question or call('HEXISTS', K.kept, repeated) == 0 then repeated = '' end
call('HSET', K.kept_repeats, question, repeated)
if repeated ~= '' then call('ZINCRBY', K.kept_ranking, REPEAT, repeated) end
