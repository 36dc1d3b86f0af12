-- Puts a lock that is still valid back on a server that may have forgotten it, or gives
-- it there the time that is left. Like heal.lua it takes nothing from others.
--
-- KEYS   also its tombstones and its fencing mark
-- ARGV   value, group or '', TTL in ms, the holder's token or 0
-- Reply  1 if the hold was there; {1, '', 1} if it was put back; 0; or 3 if it was
--        released by force
local value, group, ttl, token = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])

if redis.call('ZSCORE', KEYS[4], value) then
  return 3
end
local current = read(key)
if holds(current, value) then
  -- A replica may have missed the last renewals.
  if group ~= '' or redis.call('PTTL', key) < tonumber(ttl) then
    store(current, value, group, ttl)
  end
  return 1
end
-- A higher mark was left by a holder who has come and gone.
if not has_room(current, value, group) or (token > 0 and tonumber(redis.call('GET', KEYS[5]) or 0) > token) then
  return 0
end
store(current, value, group, ttl)
return {1, '', 1}
