-- Counts the members, and changes nothing. They are the holders of permits whose label starts with
-- 'member', in the order of their permits' slots.
--
-- KEYS   the holders of the members' lock
-- ARGV   the caller's slot
-- Reply  {1, the members, those of them before the caller}, or 0 if the caller is none of them
local common = require('common')

local own, found, members, before = tonumber(ARGV[1]), false, 0, 0
for _, value in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], common.int(common.now_ms()), '+inf')) do
  local slot = tonumber(string.match(value, '^rl1:(%d+):[^:]*:member') or -1)
  if slot >= 0 then
    found, members, before = found or slot == own, members + 1, before + (slot < own and 1 or 0)
  end
end
return found and {1, members, before} or 0
