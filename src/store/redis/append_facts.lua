-- Adds fields to a session if the caller knows all its facts, and otherwise gives the next page of those it lacks.
-- Returns how many facts there were, then the page. A session is a hash of `facts`, which counts them, `bytes`,
-- `fact:N` from 0, `plan:ID` and `tools:DIGEST`. No field but the first two is ever changed. A ttl of 0 only reads.
local known, added, may_start = tonumber(ARGV[6]), tonumber(ARGV[7]), ARGV[8] == '1'
local count = tonumber(redis.call('HGET', record, 'facts') or 0)
if count ~= known or ttl == 0 or count == 0 and not may_start then
  local page, bytes = {}, 0
  for number = known, math.min(count, known + 1024) - 1 do
    page[#page + 1] = redis.call('HGET', record, 'fact:' .. number)
    bytes = bytes + #page[#page]
    if bytes > 1048576 then break end
  end
  return {count, page}
end

local bytes = 0
for index = 9, #ARGV, 2 do
  bytes = bytes + redis.call('HSETNX', record, ARGV[index], ARGV[index + 1]) * #ARGV[index + 1]
end
redis.call('HSET', record, 'facts', count + added)
keep(redis.call('HINCRBY', record, 'bytes', bytes))
return {count, {}}
