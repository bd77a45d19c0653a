-- Numbers an event and adds it to its tenants' streams in one step, so that every stream is in order.
-- Where numbers may have been lost, they go on from the time in microseconds, which no count of events catches up with.
-- `floor` is the highest number in the caller's journal.
local fields, floor, keep = ARGV[1], tonumber(ARGV[2]), ARGV[3]
local last = tonumber(redis.call('GET', KEYS[1]))
if not last then
  local time = redis.call('TIME')
  last = time[1] * 1000000 + time[2]
end
local seq = string.format('%.0f', math.max(last, floor) + 1)
redis.call('SET', KEYS[1], seq)
for index = 2, #KEYS do
  redis.call('XADD', KEYS[index], 'MAXLEN', '~', keep, seq .. '-0', 'event', '{"seq":' .. seq .. ',' .. fields .. '}')
end
return seq
