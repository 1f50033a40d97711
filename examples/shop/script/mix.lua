-- For wrk: its arguments are "WEIGHT METHOD PATH", and each request is drawn from them.
local drawn = {}

function init(arguments)
  for _, argument in ipairs(arguments) do
    local weight, method, path = argument:match("^(%d+) (%u+) (%S+)$")
    for _ = 1, tonumber(weight) do table.insert(drawn, wrk.format(method, path, nil, method == "POST" and "" or nil)) end
  end
end

-- In a shuffled order, so that any stretch of requests has nearly the same mix.
local at = 0

function request()
  if at == 0 then
    for last = #drawn, 2, -1 do
      local other = math.random(last)
      drawn[last], drawn[other] = drawn[other], drawn[last]
    end
  end
  at = (at + 1) % #drawn
  return drawn[at + 1]
end
