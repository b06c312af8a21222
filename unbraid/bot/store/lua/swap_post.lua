-- Replace a post's record if it is still the one that was read. An empty record means none.
-- ARGV: key, the old record, the new one, then what becomes of its being due: 'due', 'keep', or the count that
-- was read, which is cleared unless the post became due again meanwhile.
local post = ARGV[1]
if (call('HGET', K.posts, post) or '') ~= ARGV[2] then return 0 end

local function index(record, command, ...)
  for _, source in ipairs(record ~= '' and cjson.decode(record).sources or {}) do
    local arguments = {...}
    table.insert(arguments, source .. ' ' .. post)
    call(command, K.quotes, unpack(arguments))
  end
end
if ARGV[2] ~= '' then proceed_when_full() end
index(ARGV[2], 'ZREM')
if ARGV[3] == '' then call('HDEL', K.posts, post) else call('HSET', K.posts, post, ARGV[3]) end
index(ARGV[3], 'ZADD', 0)

if ARGV[4] == 'due' then
  call('HINCRBY', K.due, post, 1)
elseif ARGV[3] == '' or call('HGET', K.due, post) == ARGV[4] then
  call('HDEL', K.due, post)
end
return 1
