-- Have some notes' marks cover the messages that the notes list. ARGV: the notes' ids.
-- `chosen` held only the answers' ids.
-- A note lists at most 50, so the mark on a longer item covers all that is held.
proceed_when_full()
for _, id in ipairs(ARGV) do
  local note = cjson.decode(call('HGET', K.notes, id) or '{}')
  if (note.solved or note.dismissed or note.answer) and not note.covers then
    local covered = note.messages or {}
    if #covered >= 50 then covered = call('ZRANGE', K.order, -1, -1) end
    local covers = tonumber(note.answered) or 0
    for _, message in ipairs({id, unpack(covered)}) do
      covers = math.max(covers, tonumber(call('ZSCORE', K.order, message)) or 0)
    end
    note.covers = string.format('%.0f', covers)
    note.marked = note.covers
    call('ZREM', K.chosen, note.answer or '')
    put_note(id, note)
  end
  mark_unread(id)
end
return backlog()
