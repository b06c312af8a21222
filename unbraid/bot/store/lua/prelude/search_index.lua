-- The search index.

-- `terms` is a posting of eight bytes, and then a hash of four bytes for each term.
local function index_terms(id, terms)
  if call('HSETNX', K.terms, id, terms) == 0 then return end
  local posting = terms:sub(1, 8)
  for at = 9, #terms, 4 do
    local term = terms:sub(at, at + 3)
    call('HSET', K.postings, term, (call('HGET', K.postings, term) or '') .. posting)
  end
end

local function without_posting(postings, posting)
  local at = postings:find(posting, 1, true)
  while at and at % 8 ~= 1 do at = postings:find(posting, at + 1, true) end
  return at and postings:sub(1, at - 1) .. postings:sub(at + 8) or postings
end

local function unindex_terms(id)
  local terms = call('HGET', K.terms, id) or ''
  call('HDEL', K.terms, id)
  for at = 9, #terms, 4 do
    local term = terms:sub(at, at + 3)
    local rest = without_posting(call('HGET', K.postings, term) or '', terms:sub(1, 8))
    if rest == '' then call('HDEL', K.postings, term) else call('HSET', K.postings, term, rest) end
  end
end
