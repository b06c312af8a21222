-- Put a batch of older history in place of any other, without what may not be held.
-- ARGV: the lease's token, the batch's heading, then records. Returns whether it is still wanted.
if call('GET', K.older_lease) ~= ARGV[1] or call('HEXISTS', K.state, 'older_from') == 0 then return 0 end
local heading, floor = cjson.decode(ARGV[2]), number(K.state, 'floor')
call('HSET', K.older, '#', '')  -- A full Redis refuses this.
call('UNLINK', K.older)

local reactions = {}
for at = 3, #ARGV do
  local message = decode(ARGV[at])
  local is_erased = message.time <= math.max(floor, cutoff_of(message.author))
    or call('ZSCORE', K.deleted, message.id) or call('SISMEMBER', K.older_edited, message.id) == 1
  if not is_erased then
    call('HSET', K.older, message.id, ARGV[at])
    for name, entry in pairs(heading.reactions[message.id] or {}) do
      if message.time > cutoff_of(name:match(' (.*)')) then
        reactions[message.id] = reactions[message.id] or {}
        reactions[message.id][name] = entry
      end
    end
  end
end
heading.reactions = reactions
call('HSET', K.older, '#', cjson.encode(heading))
call('EXPIRE', K.older, 600)
return 1
