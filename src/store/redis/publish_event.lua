-- Numbers an event and adds it to its tenants' streams in one step, so that every stream is in order.
-- `floor` is the highest number in the caller's journal: numbering goes on from there if Redis has lost its data.
local fields, floor, keep = ARGV[1], tonumber(ARGV[2]), ARGV[3]
local seq = string.format('%d', math.max(tonumber(redis.call('GET', KEYS[1]) or 0), floor) + 1)
redis.call('SET', KEYS[1], seq)
for index = 2, #KEYS do
  redis.call('XADD', KEYS[index], 'MAXLEN', '~', keep, seq .. '-0', 'event', '{"seq":' .. seq .. ',' .. fields .. '}')
end
return seq
