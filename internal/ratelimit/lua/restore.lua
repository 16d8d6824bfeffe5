-- Makes a key (KEYS[1]) from a time to live (ARGV[1]) and a dump (ARGV[2]), unless another replica has.

if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('RESTORE', KEYS[1], ARGV[1], ARGV[2]) end
return 0
