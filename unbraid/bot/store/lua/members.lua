-- The ids of a conversation's messages and of its items. ARGV: the conversation, and a message near
-- which a very long one is wanted, or nothing for all of it.
local conversation, first, last = ARGV[1], BEFORE_ALL, AFTER_ALL
if ARGV[2] ~= '' then first, last = part_around(conversation, ARGV[2], WHOLE_UP_TO / 2, WHOLE_UP_TO / 2) end
return {
  table.concat(lookup_between(K.members, conversation, first, last), ' '),
  table.concat(lookup_between(K.conversation_items, conversation, first, last), ' '),
}
