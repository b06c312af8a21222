-- Follow up the messages that a backup's corrections and posts name. ARGV: pairs of id and time.
for at = 1, #ARGV, 2 do
  local id, time = ARGV[at], ARGV[at + 1]
  local record = call('HGET', K.messages, id)
  if record then
    mark_changed(id, time)
    if decode(record).edited > 0 then correct_posts(id) end
  elseif call('ZSCORE', K.deleted, id) or call('ZSCORE', K.deleted, '?' .. id) then
    erase('message', {id = id})
    correct_posts(id)
  else
    -- History gives it back, or shows that it was deleted. If neither, its corrections expire.
    call('ZADD', K.awaited, time, id)
    call('ZADD', K.restored, time, id)
  end
end
