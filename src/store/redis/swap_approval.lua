-- Moves an approval on if it still has the status that was read. No status comes twice, so that is a version too.
local live, pending_count = KEYS[1], KEYS[2]
local stem, tenant, id, from, to, json, is_live, channel = unpack(ARGV)
local approval = stem .. 'id:' .. id
if redis.call('HGET', approval, 'status') ~= from then return 0 end
-- It was voided after it was read.
if to ~= 'expired' and redis.call('HGET', approval, 'expires') == '0' then return 0 end

redis.call('HSET', approval, 'status', to, 'json', json)
redis.call('ZREM', stem .. from, id)
redis.call('ZADD', stem .. to, 0, id)
if from == 'pending' then redis.call('DECR', pending_count) end
if is_live == '0' then
  redis.call('ZREM', live, tenant .. ':' .. id)
  redis.call('ZADD', stem .. 'settled', 0, id)
  redis.call('HINCRBY', stem .. 'bytes', 'live', -redis.call('HGET', approval, 'size'))
end
redis.call('PUBLISH', channel, id)
return 1
