-- Reads the locks of all parts, and changes nothing.
--
-- KEYS   the locks
-- ARGV   1 for their values
-- Reply  {1, each value or ''}; or without values, {1, a character for each lock}: '.' if it is free
local AT_ONCE = 128 -- unpack takes only so many

local found = {}
for from = 1, #KEYS, AT_ONCE do
  for _, value in ipairs(redis.call('MGET', unpack(KEYS, from, math.min(from + AT_ONCE - 1, #KEYS)))) do
    found[#found + 1] = ARGV[1] == '1' and (value or '') or (value and 'x' or '.')
  end
end
if ARGV[1] ~= '1' then
  return {1, table.concat(found)}
end
table.insert(found, 1, 1)
return found
