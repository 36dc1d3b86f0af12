-- Stores what a client has found out about this server's reign. It never moves the date of
-- a process back, so a client with old news cannot shorten a grace.
--
-- KEYS  the sighting
-- ARGV  '<process> <date> <the rest>', its life in ms
local process, date = string.match(ARGV[1], '^(%S+) (%d+) ')
local old_process, old_date = string.match(redis.call('GET', KEYS[1]) or '', '^(%S+) (%d+) ')
if old_process == process and tonumber(old_date) > tonumber(date) then
  return 0
end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1
