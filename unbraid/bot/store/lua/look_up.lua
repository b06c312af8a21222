-- What an index holds in a period. ARGV: the shelf, the least posting of the period and the least
-- after it, the terms' hashes joined, the most entries of a term, and the most sketches.
-- Returns the entries of all the terms, joined, and the sketches.
local shelf, first, stop, terms = unpack(ARGV, 1, 4)
local function entries_under(term, set, width, limit)
  return entries_between(K[shelf .. set], width, term .. first, term .. stop, tonumber(limit))
end

local runs = {}
for at = 1, #terms, TERM do
  runs[#runs + 1] = entries_under(terms:sub(at, at + TERM - 1), 'index', INDEX_WIDTH, ARGV[5])
end
local sketches = ARGV[6] ~= '0' and entries_under(SKETCH, 'sketches', SKETCH_WIDTH, ARGV[6]) or ''
return {table.concat(runs), sketches}
