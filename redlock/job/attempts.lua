-- Reads the runs of one tick, and changes nothing. It leaves out their labels and errors, as
-- many stand-bys ask every second.
--
-- KEYS   the lock, the history
-- ARGV   how many of the latest runs to look at, the tick in Unix ms
-- Reply  as that of history.lua
local common = require('common')

local reply = {1, common.read(KEYS[1]) or ''}
for _, entry in ipairs(redis.call('ZREVRANGE', KEYS[2], 0, tonumber(ARGV[1]) - 1)) do
  local head, tick = string.match(entry, '^(rl1 %S+ %S+ %S+ (%S+) %S+ %S+ )')
  if tick == ARGV[2] then
    reply[#reply + 1] = head .. '0'
    reply[#reply + 1] = 0
  end
end
return reply
