-- Describes the server that owns a key, for clients that cannot keep to one
-- connection. The text is empty where INFO is denied.
--
-- KEYS  any key, or none; it only routes the call
local text = ''
for _, section in ipairs({'server', 'memory', 'replication', 'cluster'}) do
  local part = redis.pcall('INFO', section)
  if type(part) == 'string' then
    text = text .. part
  end
end
return {1, text, now_us()}
