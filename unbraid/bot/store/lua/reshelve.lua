-- Index a kept answer that was copied from elsewhere, or drop it if it has been erased here.
-- ARGV: its question, then each message's record and terms.
local question = ARGV[1]
local answer = call('HGET', K.kept, question)
if not answer then return end
local ids = cjson.decode(answer).messages
local is_erased = call('SISMEMBER', K.dropped, question) == 1

for at = 2, #ARGV, 2 do
  local message = decode(ARGV[at])
  is_erased = is_erased or call('ZSCORE', K.deleted, message.id) or message.time <= cutoff_of(message.author)
  call('ZADD', K.kept_links, 0, message.id .. ' ' .. question)
  if call('HEXISTS', K.kept_messages, message.id) == 0 then shelve(ARGV[at], ARGV[at + 1], 0) end
end
for _, id in ipairs(ids) do
  is_erased = is_erased or call('HEXISTS', K.kept_messages, id) == 0
end
if is_erased then drop_kept(question) end
