-- Have the outbox look again at a post, ARGV[1]. Returns whether there is such a post.
if call('HEXISTS', K.posts, ARGV[1]) == 0 then return 0 end
proceed_when_full()
call('HINCRBY', K.due, ARGV[1], 1)
return 1
