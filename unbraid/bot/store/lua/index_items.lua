-- Index stored items. ARGV: their ids.
for _, record in ipairs(values(K.items, ARGV)) do
  if record ~= '' then index_item(cjson.decode(record), '') end
end
