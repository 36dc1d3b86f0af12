-- Describes a lock, and changes nothing.
--
-- Reply  {1, '', 0, live places in the line, 0, then each hold's value and the
--        microseconds that it has left, or less than 0 if it never expires}
local current = read(key)
local reply = {1, '', 0, redis.call('ZCOUNT', line, '-inf', '(' .. int(-now_ms())), 0}

local function add(value, micros)
  reply[#reply + 1] = value
  reply[#reply + 1] = micros
end

if strip(GROUP, current) then
  local now = now_ms() - lag() -- by the clock of the scores
  local members = redis.call('ZRANGEBYSCORE', holders, int(now), '+inf', 'WITHSCORES')
  for i = 1, #members, 2 do
    add(members[i], (members[i + 1] - now) * 1000)
  end
elseif strip(TURN, current) then
  add(TURN, math.max(read_turn(current) - now_us(), 0))
elseif current then
  add(current, redis.call('PTTL', key) * 1000)
end
return reply
