-- Returns the pending twin's JSON, or 'full', or 'new' once the approval is stored and the surplus evicted.
-- `stem` starts the tenant's keys: a hash per approval, and sorted sets of ids for all, for each status and the settled.
local live, pending_count = KEYS[1], KEYS[2]
local stem, tenant, id, hash, json, now, expires = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5], ARGV[6], ARGV[7]
local max_live, max_count, max_bytes = tonumber(ARGV[8]), tonumber(ARGV[9]), tonumber(ARGV[10])

local twin = redis.call('HGET', stem .. 'latest', hash)
if twin then
  local found = redis.call('HMGET', stem .. 'id:' .. twin, 'status', 'expires', 'json')
  if found[1] == 'pending' and tonumber(found[2]) > tonumber(now) then return found[3] end
end

local count = redis.call('ZCARD', stem .. 'all')
local live_bytes = redis.call('HGET', stem .. 'bytes', 'live') or 0
if count - redis.call('ZCARD', stem .. 'settled') >= max_live or live_bytes + #json > max_bytes then return 'full' end

redis.call('HSET', stem .. 'id:' .. id, 'status', 'pending', 'expires', expires, 'hash', hash, 'size', #json, 'json', json)
redis.call('HSET', stem .. 'latest', hash, id)
redis.call('ZADD', stem .. 'all', 0, id)
redis.call('ZADD', stem .. 'pending', 0, id)
redis.call('ZADD', live, expires, tenant .. ':' .. id)
redis.call('INCR', pending_count)
redis.call('HINCRBY', stem .. 'bytes', 'live', #json)
local bytes = redis.call('HINCRBY', stem .. 'bytes', 'all', #json)

while count >= max_count or bytes > max_bytes do
  local oldest = redis.call('ZPOPMIN', stem .. 'settled')[1]
  if not oldest then break end
  local evicted = redis.call('HMGET', stem .. 'id:' .. oldest, 'status', 'hash', 'size')
  redis.call('DEL', stem .. 'id:' .. oldest)
  redis.call('ZREM', stem .. 'all', oldest)
  redis.call('ZREM', stem .. evicted[1], oldest)
  if redis.call('HGET', stem .. 'latest', evicted[2]) == oldest then redis.call('HDEL', stem .. 'latest', evicted[2]) end
  bytes = redis.call('HINCRBY', stem .. 'bytes', 'all', -evicted[3])
  count = count - 1
end
return 'new'
