-- ARGV: the ids of messages with a secret, which a review or a post may have repeated.
for _, id in ipairs(ARGV) do
  for _, version in ipairs(lookup(K.model_saw, id)) do drop_review(version) end
  correct_posts(id)
end
return backlog()
