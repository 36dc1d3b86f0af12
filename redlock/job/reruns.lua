-- Lists the ticks that an operator wants run again, and changes nothing.
--
-- KEYS   the ticks that are done; the versions above 1, by tick: see ticks.lua
-- Reply  {1, then each tick in Unix ms and its version}
local reply, all = {1}, redis.call('ZRANGE', KEYS[2], 0, -1, 'WITHSCORES')
for i = 1, #all, 2 do
  if tonumber(all[i + 1]) % 2 == 0 and not redis.call('ZSCORE', KEYS[1], all[i]) then
    reply[#reply + 1] = tonumber(all[i])
    reply[#reply + 1] = tonumber(all[i + 1])
  end
end
return reply
