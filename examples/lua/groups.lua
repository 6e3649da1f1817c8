-- Which way of writing it is fastest? Each call gets the set-up's value and the
-- iteration number, i. The variants depend on i and return their result, since
-- LuaJIT would otherwise compute it once, or never.

local attrib = require "attrib"

local sqrt, max = math.sqrt, math.max

local function sequence(size)
  local t = {}
  for i = 1, size do t[i] = i end
  return t
end

-- A set-up that makes 16 objects, for calls to pick from by i.
local function sixteen(make)
  return function()
    local objects = {}
    for i = 1, 16 do objects[i] = make(i) end
    return objects
  end
end

attrib.group("sqrt")
  :variant("global", function(_, i) return math.sqrt(i) end)
  :variant("local", function(_, i) return sqrt(i) end)
  :variant("power", function(_, i) return i ^ 0.5 end)

attrib.group("max")
  :variant("library", function(_, i) return max(i % 8, 4) end)
  :variant("and_or", function(_, i)
    local x = i % 8
    return x > 4 and x or 4
  end)
  :variant("branch", function(_, i)
    local x = i % 8
    if x > 4 then return x end
    return 4
  end)

attrib.group("tenth")
  :variant("multiply", function(_, i) return i * 0.1 end)
  :variant("divide", function(_, i) return i / 10 end)

local turn = 2 * math.pi
attrib.group("constant")
  :variant("literal", function(_, i) return i * 6.283185307179586 end)
  :variant("local", function(_, i) return i * turn end)
  :variant("computed", function(_, i) return i * (2 * math.pi) end)

local total = 0
attrib.group("accumulate", { setup = function()
  total = 0
  return { total = 0 }
end, result = function(_, self) return total + self.total end })
  :variant("upvalue", function(_, i) total = total + i end)
  :variant("field", function(self, i) self.total = self.total + i end)

-- Every other object has a width of its own.
local defaults = { __index = { width = 80 } }
attrib.group("default", { setup = function()
  local function make(i) return { width = i % 2 == 0 and i or nil } end
  return {
    plain = sixteen(make)(),
    inheriting = sixteen(function(i) return setmetatable(make(i), defaults) end)(),
  }
end })
  :variant("branch", function(v, i) return v.plain[i % 16 + 1].width or 80 end)
  :variant("metatable", function(v, i) return v.inheriting[i % 16 + 1].width end)

local function fill(t, i)
  for j = 1, 8 do t[j] = i end
  return t
end
local sized = attrib.group("presize")
  :variant("grow", function(_, i) return fill({}, i) end)
  :variant("constructor", function(_, i) return fill({ 0, 0, 0, 0, 0, 0, 0, 0 }, i) end)
local has_new, new = pcall(require, "table.new")
if has_new then sized:variant("table_new", function(_, i) return fill(new(8, 0), i) end) end

attrib.group("lookup", { setup = sixteen(function(i) return { body = { position = { x = i, y = 2, z = 3 } } } end) })
  :variant("chained", function(objects, i)
    local o = objects[i % 16 + 1]
    return o.body.position.x + o.body.position.y + o.body.position.z
  end)
  :variant("cached", function(objects, i)
    local p = objects[i % 16 + 1].body.position
    return p.x + p.y + p.z
  end)

attrib.group("iterate", { setup = function() return sequence(100) end })
  :variant("numeric", function(t, sum)
    for j = 1, #t do sum = sum + t[j] end
    return sum
  end)
  :variant("ipairs", function(t, sum)
    for _, x in ipairs(t) do sum = sum + x end
    return sum
  end)
  :variant("pairs", function(t, sum)
    for _, x in pairs(t) do sum = sum + x end
    return sum
  end)
  :variant("while", function(t, sum)
    local j = 1
    while t[j] do sum, j = sum + t[j], j + 1 end
    return sum
  end)

local function scale(self, x) return self.factor * x end
local scaler = { __index = { scale = scale }, __call = scale }
attrib.group("invoke", { setup = sixteen(function(i) return setmetatable({ factor = i }, scaler) end) })
  :variant("method", function(objects, i) return objects[i % 16 + 1]:scale(i) end)
  :variant("__call", function(objects, i) return objects[i % 16 + 1](i) end)

-- A table can be cleared only once, so the set-up makes one for each of the n calls.
local clearing = attrib.group("clear", { calls = 500, setup = function(n)
  local tables = {}
  for i = 1, n do tables[i] = sequence(32) end
  return tables
end, result = function(_, tables) return #tables[1] end })
  :variant("pairs", function(tables, i)
    local t = tables[i]
    for key in pairs(t) do t[key] = nil end
  end)
  :variant("backwards", function(tables, i)
    local t = tables[i]
    for j = #t, 1, -1 do t[j] = nil end
  end)
  :variant("remove", function(tables, i)
    local t = tables[i]
    while table.remove(t) do end
  end)
local has_clear, clear = pcall(require, "table.clear")
if has_clear then clearing:variant("table_clear", function(tables, i) clear(tables[i]) end) end

local function sum_selected(...)
  local sum = 0
  for j = 1, select("#", ...) do sum = sum + select(j, ...) end
  return sum
end
local function sum_table(t)
  local sum = 0
  for j = 1, #t do sum = sum + t[j] end
  return sum
end
-- On some builds of LuaJIT 2.1, compiled `{ ... }` makes ever larger tables.
local function sum_packed(...) return sum_table { ... } end
attrib.group("arguments")
  :variant("select", function(_, i) return sum_selected(i, 2, 3, 4) end)
  :variant("packed", function(_, i) return sum_packed(i, 2, 3, 4) end)
  :variant("table", function(_, i) return sum_table { i, 2, 3, 4 } end)

-- The answer here is known: no winner, and `twice` last, at about +100%.
local function churn(x, rounds)
  for _ = 1, rounds do x = (x * 75 + 74) % 65537 end
  return x
end
attrib.group("known")
  :variant("once", function(_, i) return churn(i, 200) end)
  :variant("same", function(_, i) return churn(i, 200) end)
  :variant("twice", function(_, i) return churn(i, 400) end)

attrib.serve()
