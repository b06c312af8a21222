-- Have the outbox look again at the posts that derive from these messages.
for _, id in ipairs(ARGV) do correct_posts(id) end
return backlog()
