-- Stores a record if its version is still the one that was read, then evicts the tenant's oldest past the bounds.
-- A record is a hash of `version`, `state`, and for a plan `fixed`. A ttl of 0 keeps its expiry and its age.
local record, by_expiry, sizes = KEYS[1], KEYS[2], KEYS[3]
local stem, id, expected, version, state, fixed = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5], ARGV[6]
local ttl, max_count, max_bytes = tonumber(ARGV[7]), tonumber(ARGV[8]), tonumber(ARGV[9])
if (redis.call('HGET', record, 'version') or '') ~= expected then return 0 end

local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
redis.call('HSET', record, 'version', version, 'state', state)
if fixed ~= '' then redis.call('HSET', record, 'fixed', fixed) end

-- The field named '' holds the sum of the others.
local size = #state + redis.call('HSTRLEN', record, 'fixed')
local total = redis.call('HINCRBY', sizes, '', size - (redis.call('HGET', sizes, id) or 0))
redis.call('HSET', sizes, id, size)
if ttl > 0 then
  redis.call('PEXPIRE', record, ttl)
  redis.call('ZADD', by_expiry, string.format('%.0f', now + ttl * 1000), id)
  for _, index in ipairs({by_expiry, sizes}) do
    if redis.call('PTTL', index) < ttl then redis.call('PEXPIRE', index, ttl) end
  end
end

local count = redis.call('ZCARD', by_expiry)
while count > 1 do
  local oldest = redis.call('ZRANGE', by_expiry, 0, 0, 'WITHSCORES')
  if count <= max_count and total <= max_bytes and tonumber(oldest[2]) > now then break end
  total = redis.call('HINCRBY', sizes, '', 0 - (redis.call('HGET', sizes, oldest[1]) or 0))
  redis.call('HDEL', sizes, oldest[1])
  redis.call('ZREM', by_expiry, oldest[1])
  redis.call('DEL', stem .. oldest[1])
  count = count - 1
end
return 1
