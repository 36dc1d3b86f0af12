-- A tombstone says that a value was released by force or handed over. Should a late request
-- put that value back, it cannot be healed onto more nodes or resumed.
local function bury(tombstones, value, life)
  redis.call('ZREMRANGEBYSCORE', tombstones, 0, int(now_ms()))
  redis.call('ZADD', tombstones, 'GT', int(now_ms() + life), value)
  redis.call('PEXPIRE', tombstones, int(math.max(life, redis.call('PTTL', tombstones))))
end

