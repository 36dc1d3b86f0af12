-- Tells idle waiters whether their locks still have the same holders, in two commands
-- however many they are, and makes some of their places last longer. It writes to no
-- lock's key and adds no place, so it does no harm if it comes late.
--
-- KEYS   the locks, then their lines
-- ARGV   ms for which a kept place is to last, the most that this can be, each lock's
--        holder, then a lock's number and a place for each place to keep
-- Reply  1 if nothing has changed, or else {0, a character for each lock}: '=' for no
--        change, 'h' if that holder is not here, 'p' if it is but the place is not
local n = #KEYS / 2
local current = redis.call('MGET', unpack(KEYS, 1, n))
local news, lines = {}, {}
for i = 1, n do
  if current[i] == ARGV[2 + i] then
    news[i], lines[#lines + 1] = '=', KEYS[n + i]
  else
    news[i] = 'h'
  end
end

-- An older client gives the whole line 2 s to live, whatever the places in it.
if #lines > 0 and redis.call('EXISTS', unpack(lines)) < #lines then
  for i = 1, n do
    if news[i] == '=' and redis.call('EXISTS', KEYS[n + i]) == 0 then
      news[i] = 'p'
    end
  end
end

local lapses -- as line.lua scores it
for at = 3 + n, #ARGV, 2 do
  local i = tonumber(ARGV[at])
  if news[i] == '=' then
    if not lapses then
      local time = redis.call('TIME')
      lapses = string.format('%.0f', -(time[1] * 1000 + math.floor(time[2] / 1000) + ARGV[1]))
    end
    if redis.call('ZADD', KEYS[n + i], 'XX', 'CH', lapses, '~' .. ARGV[at + 1]) == 1 then
      redis.call('PEXPIRE', KEYS[n + i], ARGV[2]) -- the most, as another place may need it
    else
      news[i] = 'p'
    end
  end
end

news = table.concat(news)
return string.find(news, '[^=]') and {0, news} or 1
