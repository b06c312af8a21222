-- The search index. A shelf is the start of the names of one index's keys: '' or 'kept_'.
--
-- An entry of `index` is a term's hash and a posting. One of `sketches` is the term SKETCH, a
-- posting, and the signs of its message's meaning. search_index.py reads both.
local TERM, POSTING = 4, 12
local SKETCH, MEANING = 'near', 192
local INDEX_WIDTH, SKETCH_WIDTH = TERM + POSTING, TERM + POSTING + MEANING / 8
-- A status's term is not hashed.
local STATUS_TERMS = {unan = true, answ = true, solv = true}

-- `terms` is a message's posting, and then the hash of each of its terms.
local function index_terms(id, terms, shelf)
  shelf = shelf or ''
  if call('HSETNX', K[shelf .. 'terms'], id, terms) == 0 then return end
  local posting = terms:sub(1, POSTING)
  for at = POSTING + 1, #terms, TERM do
    put_entry(K[shelf .. 'index'], terms:sub(at, at + TERM - 1) .. posting)
  end
end

local function unindex_from(id, shelf)
  local terms = call('HGET', K[shelf .. 'terms'], id)
  if not terms then return end
  call('HDEL', K[shelf .. 'terms'], id)
  local posting = terms:sub(1, POSTING)
  for at = POSTING + 1, #terms, TERM do
    drop_entry(K[shelf .. 'index'], INDEX_WIDTH, terms:sub(at, at + TERM - 1) .. posting)
  end
  drop_entry(K[shelf .. 'sketches'], SKETCH_WIDTH, SKETCH .. posting)
end

local function unindex_terms(id)
  unindex_from(id, '')
end

-- Put a message under the term of its item's status, which is then the last of its terms.
local function index_status(id, status, shelf)
  local terms, term = call('HGET', K[shelf .. 'terms'], id), status:sub(1, TERM)
  if not terms or terms:sub(-TERM) == term then return end
  local old, posting = terms, terms:sub(1, POSTING)
  if STATUS_TERMS[terms:sub(-TERM)] then
    drop_entry(K[shelf .. 'index'], INDEX_WIDTH, terms:sub(-TERM) .. posting)
    terms = terms:sub(1, -TERM - 1)
  end
  if STATUS_TERMS[term] then
    put_entry(K[shelf .. 'index'], term .. posting)
    terms = terms .. term
  end
  if terms ~= old then call('HSET', K[shelf .. 'terms'], id, terms) end
end

-- A multilingual encoding starts with the message's meaning. Other encoders' sketches go unread.
local function index_meaning(id, shelf)
  local terms = call('HGET', K[shelf .. 'terms'], id)
  local encoding = call('HGET', K[shelf .. 'encodings'], id)
  if not terms or not encoding or #encoding < MEANING then return end
  local signs = {}
  for first = 1, MEANING, 8 do
    local bits = 0
    for at = first, first + 7 do bits = 2 * bits + (encoding:byte(at) < 128 and 1 or 0) end
    signs[#signs + 1] = bits
  end
  put_entry(K[shelf .. 'sketches'], SKETCH .. terms:sub(1, POSTING) .. string.char(unpack(signs)))
end

-- Let an item be found by its status and its meaning. A message that later leaves the item keeps
-- these entries until it joins another or is erased, so a search checks what it loads.
local function index_item(item, shelf)
  local described = {item.opening[1], item.outcome ~= cjson.null and item.outcome[1] or nil}
  for _, id in ipairs(item.messages) do index_status(id, item.status, shelf) end
  for _, id in ipairs(described) do index_meaning(id, shelf) end
end
