-- Makes the data belong to this run of this server. If it may be older than what a replica has seen, whatever could be
-- used a second time is voided first, a step per call. Returns 'current', 'voided', or the cursor to call again with.
-- The marker is written last, and no replica serves before it is there, so a step never voids anything new.
local prefix, run, promotion, floor, cursor = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4]), ARGV[5]
local marker, seq_key, live = prefix .. 'lineage', prefix .. 'events-seq', prefix .. 'approvals-live'
local known = redis.call('HMGET', marker, 'run', 'promotion')
if known[1] == run and (promotion == '' or promotion == known[2]) then return 'current' end

-- Data without a marker is from before there were any. It stands, unless it lacks events that the caller has seen.
local seq = tonumber(redis.call('GET', seq_key) or 0)
if not known[1] and seq >= floor then
  redis.call('HSET', marker, 'run', run, 'promotion', promotion)
  return 'current'
end

local found = redis.call('SCAN', cursor, 'MATCH', prefix:gsub('%p', '\\%0') .. '*', 'COUNT', 1000)
for _, key in ipairs(found[2]) do
  local family, kind = key:sub(#prefix + 1):match('^([^:]+):([^:]+):')
  if family == 'record' or family == 'by-expiry' or family == 'sizes' then
    for index = 6, #ARGV do
      if kind == ARGV[index] then redis.call('UNLINK', key) end
    end
  end
end
if found[1] ~= '0' then return found[1] end

-- A pending one too: it may have been refused, or approved and used. An expiry of 0 makes it overdue for good.
for _, member in ipairs(redis.call('ZRANGE', live, 0, -1)) do
  local tenant, id = member:match('^([^:]+):(.+)$')
  redis.call('HSET', prefix .. 'approvals:' .. tenant .. ':id:' .. id, 'expires', 0)
  redis.call('ZADD', live, 0, member)
end

-- See publish_event.lua.
local time = redis.call('TIME')
redis.call('SET', seq_key, string.format('%.0f', math.max(seq, floor, time[1] * 1000000 + time[2])))
redis.call('HSET', marker, 'run', run, 'promotion', promotion)
return 'voided'
