local attrib = require "attrib"

-- A lookup by name costs more or less with Lua's random hash seed; a local does not.
local sort, tonumber = table.sort, tonumber

attrib.case("sort.shuffled", {
  -- The set-up makes the value that each call gets. It is neither counted nor timed.
  setup = function() return {} end,
  -- Sorting changes its input, so a reset restores it before each call.
  reset = function(work)
    for i = 1, 200 do work[i] = i * 7919 % 200 end
  end,
  call = function(work) sort(work) end,
})

attrib.case("parse.integer", {
  setup = function() return { "1234567890", "987654321" } end,
  -- LuaJIT removes work that does not depend on i, or whose result is not returned.
  call = function(texts, i) return tonumber(texts[i % 2 + 1]) end,
})

attrib.serve()
