-- Numbers an event and adds it to its tenants' streams in one step, so that every stream is in order.
-- Where numbers may have been lost, they go on from the time in microseconds, which no count of events catches up with.
-- `floor` is the highest number in the caller's journal.
-- Each stream's key is followed by that of its index, a sorted set of `SESSION:SEQ` for the events that it still holds.
local fields, floor, keep = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local TRIM_BATCH = 100

local function index_entry(event, seq)
  local _, last = string.find(event, ',"plan_id":"plan_', 1, true)
  return last and string.sub(event, last + 1, last + 32) .. ':' .. string.rep('0', 20 - #seq) .. seq
end

local last = tonumber(redis.call('GET', KEYS[1]))
if not last then
  local time = redis.call('TIME')
  last = time[1] * 1000000 + time[2]
end
local seq = string.format('%.0f', math.max(last, floor) + 1)
redis.call('SET', KEYS[1], seq)
redis.call('SETNX', KEYS[2], seq)
local entry = index_entry(fields, seq)
for at = 3, #KEYS, 2 do
  local stream, index = KEYS[at], KEYS[at + 1]
  redis.call('XADD', stream, seq .. '-0', 'event', '{"seq":' .. seq .. ',' .. fields .. '}')
  if entry then redis.call('ZADD', index, 0, entry) end
  local length = redis.call('XLEN', stream)
  if length >= keep + TRIM_BATCH then
    for _, old in ipairs(redis.call('XRANGE', stream, '-', '+', 'COUNT', TRIM_BATCH)) do
      local gone = index_entry(old[2][2], string.sub(old[1], 1, -3))
      if gone then redis.call('ZREM', index, gone) end
    end
    redis.call('XTRIM', stream, 'MAXLEN', length - TRIM_BATCH)
  end
end
return seq
