-- Stop keeping answers. ARGV: 'staff', or 'reader' to leave those that staff chose, then questions.
proceed_when_full()
for at = 2, #ARGV do
  local question = ARGV[at]
  local record = call('HGET', K.kept, question)
  if record and ARGV[1] == 'staff' then call('SADD', K.dropped, question) end
  if record and (ARGV[1] == 'staff' or not cjson.decode(record).by_staff) then drop_kept(question) end
end
return backlog()
