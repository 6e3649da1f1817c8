local attrib = require "attrib"

local tallies = 0

-- The set-up gets the number of calls, and each call gets its value and its turn.
local function expect(n) return { n = n, turn = 0 } end
local function tally(state, i)
  state.turn = state.turn + 1
  assert(i == state.turn and i <= state.n)
  tallies = tallies + 1
end

attrib.row("text", "length", {
  setup = function(_, row)
    if row.bits ~= 64 or row.param ~= "p" or #row.operands ~= 2 then return attrib.unsupported end
    return row.operands[1]
  end,
  call = function(text) return #text end,
})
attrib.case("tally", { setup = expect, call = tally, labels = { size = 1 } })
attrib.case("tallies", function() return tallies end)
attrib.case("reset", { setup = expect, call = tally, reset = function()
  local start = os.clock()
  repeat until os.clock() - start > 0.02
  tallies = tallies + 1000
end })
attrib.case("noisy", function()
  print('{"result":1,"elapsed":-1}')
  io.write("half a line")
end)
attrib.case("fails", function() error('out of "luck"') end)
attrib.group("g", { setup = function() return 'é\t"\\' end, calls = 7, samples = 9, mode = "only" })
  :variant("a", function(text) return text end)
  :variant('b "é"', function(text) return text end)
attrib.serve()
