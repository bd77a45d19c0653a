-- One session's next events, found by the index that `publish_event.lua` keeps. `after` has 20 digits.
local stream, index, session, after, count = KEYS[1], KEYS[2], ARGV[1], ARGV[2], ARGV[3]
-- A semicolon sorts right after a colon.
local entries = redis.call('ZRANGEBYLEX', index, '(' .. session .. ':' .. after, '(' .. session .. ';', 'LIMIT', 0, count)
local lines = {}
for _, entry in ipairs(entries) do
  local id = string.match(entry, ':0*(%d+)$') .. '-0'
  local found = redis.call('XRANGE', stream, id, id)[1]
  if found then lines[#lines + 1] = found[2][2] end
end
return lines
