-- Stores a record if its version is still the one that was read. A record is a hash of `version` and `state`.
local expected, version, state = ARGV[6], ARGV[7], ARGV[8]
if (redis.call('HGET', record, 'version') or '') ~= expected then return 0 end
redis.call('HSET', record, 'version', version, 'state', state)
keep(#state)
return 1
