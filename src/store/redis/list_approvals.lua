-- The JSON of one page of a sorted set of approval ids.
local stem, command, from, to, limit = unpack(ARGV)
local page = {}
for index, id in ipairs(redis.call(command, KEYS[1], from, to, 'LIMIT', 0, limit)) do
  page[index] = redis.call('HGET', stem .. 'id:' .. id, 'json')
end
return page
