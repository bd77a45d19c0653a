-- Notes a record's size, keeps it for `ttl` from now, and evicts the tenant's least recently kept past the bounds.
-- It opens every script that writes a record, so KEYS and the first five of ARGV are the same for all of them.
local record, by_expiry, sizes = KEYS[1], KEYS[2], KEYS[3]
local stem, id, ttl, max_count, max_bytes = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])

local function keep(size)
  -- A session that is held for an approval keeps its time.
  ttl = math.max(ttl, redis.call('PTTL', record))
  local time = redis.call('TIME')
  local now = time[1] * 1000000 + time[2]
  -- The field named '' holds the sum of the others.
  local total = redis.call('HINCRBY', sizes, '', size - (redis.call('HGET', sizes, id) or 0))
  redis.call('HSET', sizes, id, size)
  redis.call('PEXPIRE', record, ttl)
  redis.call('ZADD', by_expiry, string.format('%.0f', now + ttl * 1000), id)
  for _, index in ipairs({by_expiry, sizes}) do
    if redis.call('PTTL', index) < ttl then redis.call('PEXPIRE', index, ttl) end
  end

  local count = redis.call('ZCARD', by_expiry)
  while count > 1 do
    local oldest = redis.call('ZRANGE', by_expiry, 0, 0, 'WITHSCORES')
    if count <= max_count and total <= max_bytes and tonumber(oldest[2]) > now then break end
    total = redis.call('HINCRBY', sizes, '', 0 - (redis.call('HGET', sizes, oldest[1]) or 0))
    redis.call('HDEL', sizes, oldest[1])
    redis.call('ZREM', by_expiry, oldest[1])
    redis.call('UNLINK', stem .. oldest[1])
    count = count - 1
  end
end
