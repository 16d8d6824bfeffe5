-- Reports the scopes' levels, and takes nothing.

local ring = {}
for i = 1, 60 do ring[i] = 'second:' .. i - 1 end
for i, s in ipairs(scopes) do
  for _, field in ipairs(redis.call('HMGET', s.hash, unpack(ring))) do
    levels[i].lastMinute = levels[i].lastMinute + countSince(field, second - 59)
  end
end
return answer(nil)
