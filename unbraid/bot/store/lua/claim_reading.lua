-- Take a channel's lease, and load conversations whose items are out of date, each message with
-- its neighbours. ARGV: token, lease in ms, the reader's fingerprint, the neighbours on each side,
-- and about the most messages to load.
local token, fingerprint = ARGV[1], ARGV[3]
local neighbours, limit = tonumber(ARGV[4]), tonumber(ARGV[5])

-- A long conversation is read from its earliest change, for a span of its messages. Their items are
-- replaced, and those within a margin of them. As many again are loaded for their context.
local SPAN, MARGIN = 1000, 150
-- Of a run of changed messages, one in so many is noted. It must be well under the margin.
local STRIDE = 50

-- A change may alter the items of every conversation that has a message near it.
local function take_in_changes()
  local changes, marked_to, seen = call('ZPOPMIN', K.unread, math.floor(limit / 3)), 0, {}
  for at = 2, #changes, 2 do
    local time = changes[at]
    local first = math.max(marked_to, call('ZCOUNT', K.order, '-inf', '(' .. time) - neighbours)
    if first > marked_to then seen = {} end
    marked_to = call('ZCOUNT', K.order, '-inf', time) + neighbours
    local nearby = first < marked_to and call('ZRANGE', K.order, first, marked_to - 1) or {}
    for place, placement in ipairs(values(K.placements, nearby)) do
      local conversation = placement:match('^%S+')
      if conversation then
        seen[conversation] = (seen[conversation] or 0) + 1
        if seen[conversation] % STRIDE == 1 then mark_conversation_unread(conversation, nearby[place]) end
      end
    end
  end
end

-- Returns the next part of a conversation, as `Part` in reading_jobs.py, and the ids to load for it.
local function next_part(conversation, changes)
  local earliest = lookup(K.unread_parts, conversation, 1)[1] or AFTER_ALL
  local _, done = part_around(conversation, earliest, 0, SPAN)
  local first, last = part_around(conversation, earliest, MARGIN, SPAN + MARGIN)
  local from, to = part_around(conversation, earliest, 2 * MARGIN, SPAN + 2 * MARGIN)
  return {changes = changes, first = first, last = last, done = done}, lookup_between(K.members, conversation, from, to)
end

-- Returns the chosen conversations with their parts, and their messages' ids.
local function choose_conversations()
  local waiting = call('HGETALL', K.unread_conversations)
  local chosen, members, blocks, size = {}, {}, {}, 0
  for at = 1, #waiting, 2 do
    if size >= limit then break end
    local part, ids = next_part(waiting[at], waiting[at + 1])
    chosen[waiting[at]] = part
    for _, id in ipairs(ids) do
      local position = call('ZRANK', K.order, id)
      members[#members + 1] = {id = id, position = position}
      local block = math.floor(position / neighbours)
      if not blocks[block] then blocks[block], size = true, size + 2 * neighbours end
    end
  end
  table.sort(members, function(one, other) return one.position < other.position end)
  return chosen, members
end

local function with_neighbours(members)
  local ids, loaded_to = {}, 0
  for _, member in ipairs(members) do
    local first = math.max(loaded_to, member.position - neighbours)
    loaded_to = member.position + neighbours + 1
    for _, id in ipairs(call('ZRANGE', K.order, first, loaded_to - 1)) do ids[#ids + 1] = id end
  end
  return ids
end

local holder = call('GET', K.lease)
if holder and holder ~= token then return 'busy' end
if call('EXISTS', K.stale) == 1 or call('HEXISTS', K.state, 'registered') == 0 then return 'idle' end
proceed_when_full()
if call('EXISTS', K.changed) == 0 then call('HSET', K.state, 'ranked', number(K.state, 'version')) end
if call('HGET', K.state, 'reader') ~= fingerprint then
  call('ZUNIONSTORE', K.unread, 2, K.unread, K.order, 'AGGREGATE', 'MAX')
  call('HSET', K.state, 'reader', fingerprint)
end
if settle_if_read() then return 'idle' end

call('SET', K.lease, token, 'PX', ARGV[2])
if call('HLEN', K.unread_conversations) < 100 then take_in_changes() end
local chosen, members = choose_conversations()
local ids = with_neighbours(members)
local notes, reactions, fresh, reviews = {}, {}, {}, {}
local has_model = call('EXISTS', K.model_saw) == 1
for _, member in ipairs(members) do
  notes[member.id] = call('HGET', K.notes, member.id) or nil
  reactions[member.id] = call('HGET', K.reactions, member.id) or nil
  if call('ZSCORE', K.fresh, member.id) then fresh[member.id] = true end
  for _, version in ipairs(has_model and lookup(K.model_saw, member.id) or {}) do
    reviews[version] = reviews[version] or call('HGET', K.model_readings, version)
  end
end

local header = {
  conversations = chosen,
  notes = notes,
  reactions = reactions,
  fresh = fresh,
  reviews = reviews,
  placements = values(K.placements, ids),
  attempts = call('HINCRBY', K.state, 'reading_attempts', 1),
}
return {cjson.encode(header), '[' .. table.concat(values(K.messages, ids), ',') .. ']'}
