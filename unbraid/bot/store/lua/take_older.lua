-- The batch of older history, if there is one, with one more attempt counted.
if call('EXISTS', K.older) == 0 then return {} end
call('HINCRBY', K.older, '#attempts', 1)
return call('HGETALL', K.older)
