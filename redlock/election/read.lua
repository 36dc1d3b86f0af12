-- Reads who leads, in two commands, and changes nothing.
--
-- KEYS   the lock, its leader's record
-- Reply  {1, the record or '', the key's value, the microseconds that it has left}
local found = redis.call('MGET', KEYS[1], KEYS[2])
if not found[1] then
  return {1, found[2] or ''}
end
return {1, found[2] or '', found[1], redis.call('PTTL', KEYS[1]) * 1000}
