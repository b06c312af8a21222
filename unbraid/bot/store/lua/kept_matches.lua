-- Kept answers with their messages. ARGV: 'questions' and their ids, or 'times' and those of any
-- of their messages.
local questions, seen = {}, {}

local function add(question)
  if not seen[question] then seen[question], questions[#questions + 1] = true, question end
end

for at = 2, #ARGV do
  if ARGV[1] == 'questions' then
    add(ARGV[at])
  else
    for _, id in ipairs(call('ZRANGEBYSCORE', K.kept_order, ARGV[at], ARGV[at])) do
      for _, question in ipairs(lookup(K.kept_links, id)) do add(question) end
    end
  end
end

local found = {}
for at, record in ipairs(values(K.kept, questions)) do
  if record ~= '' then
    local messages = table.concat(values(K.kept_messages, cjson.decode(record).messages), '\n')
    local repeats = math.floor((call('ZSCORE', K.kept_ranking, questions[at]) or 0) / REPEAT)
    found[#found + 1] = repeats .. '\n' .. record .. '\n' .. messages
  end
end
return found
