-- Admits nobody to a scope for a while. It never shortens a pause.

scopes[1].paused = math.max(scopes[1].paused, now + ARGV[3])
save()
return 1
