-- The attrib kit for Lua 5.1 to 5.4 and LuaJIT: it turns a script into a worker.
--
--   local attrib = require "attrib"
--
--   attrib.case("concat", {
--     setup = function(n) return { "a", "b", "c" } end, -- neither counted nor timed
--     call = function(parts, i) return table.concat(parts) end,
--   })
--
--   attrib.serve()
--
-- `attrib kit lua` writes a fresh copy of this file.

local attrib = {}

local jit = rawget(_G, "jit")
local has_ffi, ffi = pcall(require, "ffi")
local compile = rawget(_G, "loadstring") or load
local format, concat = string.format, table.concat

-- Prints move to standard error now, before other code can keep a copy of `print`.
local commands, answers = io.stdin, io.stdout
io.stdout = io.stderr
io.output(io.stderr)
function print(...)
  local parts = { ... }
  for i = 1, select("#", ...) do parts[i] = tostring(parts[i]) end
  io.stderr:write(concat(parts, "\t"), "\n")
end

-- The clock ------------------------------------------------------------------

-- tick(i) reads the clock into slot i, and span(i) gives the nanoseconds to slot i + 1.
local tick, span, clock_name

if jit and has_ffi and (jit.os == "Linux" or jit.os == "OSX") then
  -- Names of our own, since the script may declare the same function.
  ffi.cdef [[
    typedef struct { long sec, nsec; } attrib_time;
    int attrib_clock(int, attrib_time *) __asm__("clock_gettime");
  ]]
  local monotonic = jit.os == "Linux" and 1 or 6
  local read, times = ffi.C.attrib_clock, {}
  for i = 1, 4 do times[i] = ffi.new "attrib_time" end
  function tick(which) read(monotonic, times[which]) end
  function span(i)
    return tonumber(times[i + 1].sec - times[i].sec) * 1e9 + tonumber(times[i + 1].nsec - times[i].nsec)
  end
  clock_name = "monotonic"
else
  local read, times = os.clock, { 0, 0, 0, 0 }
  function tick(which) times[which] = read() end
  function span(i) return (times[i + 1] - times[i]) * 1e9 end
  clock_name = "os.clock"
end

-- Cases ----------------------------------------------------------------------

local named, taken, row_specs = {}, {}, {}

local case_keys = { setup = "function", call = "function", reset = "function", result = "function", labels = "table" }
local group_keys = {
  setup = "function", reset = "function", result = "function", labels = "table",
  calls = "number", samples = "number", mode = "string",
}

local function fail(name, message, ...)
  error(format("attrib: %s: " .. message, tostring(name), ...), 0)
end

local function checked(name, spec, keys)
  if type(name) ~= "string" then fail(name, "the name must be a string") end
  if type(spec) == "function" then spec = { call = spec } end
  if type(spec) ~= "table" then fail(name, "expected a function or a table, not %s", type(spec)) end
  for key, value in pairs(spec) do
    if not keys[key] then
      local known = {}
      for k in pairs(keys) do known[#known + 1] = k end
      table.sort(known)
      fail(name, "unknown key %s; the keys are %s", tostring(key), concat(known, ", "))
    end
    if type(value) ~= keys[key] then fail(name, "%s must be a %s, not a %s", key, keys[key], type(value)) end
  end
  if keys.call and not spec.call then fail(name, "there is no call") end
  return spec
end

local function add(id, spec, call, group)
  local labels = {}
  for key, value in pairs(spec.labels or {}) do labels[#labels + 1] = tostring(key) .. "=" .. tostring(value) end
  table.sort(labels)
  local key = id .. " " .. concat(labels, " ")
  if taken[key] then fail(id, "two cases have this name, with the same labels") end
  taken[key] = true
  named[#named + 1] = { id = id, spec = spec, call = call, group = group }
end

--- Adds a case. `spec` is the call, or a table of:
--   call(value, i)         what is measured; i runs from 1 to n
--   setup(n)               gives the value; it runs before each sample of n calls
--   reset(value, i)        runs before each call, outside the count and the clock
--   result(got, value)     turns what the call gave into what backends are compared by
--   labels                 a table of strings
function attrib.case(name, spec)
  spec = checked(name, spec, case_keys)
  add(name, spec, spec.call)
end

--- What a set-up returns for a row that it has no code for.
attrib.unsupported = {}

--- Serves the catalog rows of a family and op; "*" is any. The set-up is
-- setup(n, row), and a row has id, family, op, bits, param and operands.
function attrib.row(family, op, spec)
  row_specs[#row_specs + 1] = { family = family, op = op, spec = checked(op, spec, case_keys) }
end

--- Starts a group of variants, which attrib ranks. `spec` is as for a case,
-- without the call, and may fix `calls`, `samples` and `mode` ("only" or "off").
-- group:variant(name, call) adds a variant and returns the group.
function attrib.group(name, spec)
  spec = checked(name, spec or {}, group_keys)
  if spec.mode and spec.mode ~= "only" and spec.mode ~= "off" then fail(name, 'mode must be "only" or "off"') end
  for _, key in ipairs { "calls", "samples" } do
    if spec[key] and (spec[key] < 1 or spec[key] % 1 ~= 0) then fail(name, "%s must be a whole number above 0", key) end
  end
  local group = {}
  function group.variant(self, variant, call)
    if self ~= group or type(variant) ~= "string" or type(call) ~= "function" then
      fail(name, "write group:variant(name, function)")
    end
    add(name .. "." .. variant, spec, call, name)
    return group
  end
  return group
end

-- JSON -----------------------------------------------------------------------

local function quote(text)
  return '"' .. text:gsub('[%z\1-\31"\\]', function(c) return format("\\u%04x", c:byte()) end) .. '"'
end

local function is_utf8(text)
  local tail = "[\128-\191]"
  for _, char in ipairs { "[\194-\223]" .. tail, "[\224-\239]" .. tail:rep(2), "[\240-\244]" .. tail:rep(3) } do
    text = text:gsub(char, " ")
  end
  return not text:find("[\128-\255]")
end

local function is_list(t)
  local size = 0
  for _ in pairs(t) do size = size + 1 end
  for i = 1, size do
    if t[i] == nil then return false end
  end
  return true
end

local function whole(x) return x % 1 == 0 and x >= -2 ^ 53 and x <= 2 ^ 53 end

local function digits(x)
  if math.type and math.type(x) == "integer" then return format("%d", x) end
  return whole(x) and format("%.0f", x + 0.0 == 0 and 0 or x) or nil
end

-- Gives nil for what JSON cannot hold. With `tagged`, values take the forms of a result.
local function encode(value, tagged, depth)
  local kind = type(value)
  if kind == "nil" then return "null" end
  if kind == "boolean" then return tostring(value) end
  if kind == "string" and tagged and not is_utf8(value) then
    -- JSON would make all invalid bytes alike.
    return '{"hex":"' .. value:gsub(".", function(c) return format("%02x", c:byte()) end) .. '"}'
  end
  if kind == "string" then return tagged and '{"text":' .. quote(value) .. "}" or quote(value) end
  if kind == "number" then
    if value ~= value then return '{"text":"nan"}' end
    if value == math.huge or value == -math.huge then return value > 0 and '{"text":"inf"}' or '{"text":"-inf"}' end
    local text = digits(value)
    if text then return tagged and '{"integer":"' .. text .. '"}' or text end
    return (format("%.17g", value):gsub(",", "."))
  end
  depth = (depth or 0) + 1
  if kind ~= "table" or depth > 50 then return nil end
  local parts, list = {}, is_list(value)
  for key, item in (list and ipairs or pairs)(value) do
    local text = encode(item, tagged and list, depth)
    if not text or type(key) ~= "string" and type(key) ~= "number" then return nil end
    parts[#parts + 1] = list and text or quote(tostring(key)) .. ":" .. text
  end
  if not list then
    table.sort(parts)
    return "{" .. concat(parts, ",") .. "}"
  end
  return format(tagged and '{"list":[%s]}' or "[%s]", concat(parts, ","))
end

-- Measuring ------------------------------------------------------------------

-- Each of the 16 calls has a slot for its result: LuaJIT removes work whose
-- result is dropped or overwritten at once. attrib cuts its counts at the ticks.
local loop_source
do
  local calls = {}
  for j = 0, 15 do calls[j + 1] = format("kept[%d] = call(value, i + %d)", j + 1, j) end
  loop_source = [[
    return function(first, last, tick, call, value, kept)
      local rest = last + 1 - (last + 1 - first) % 16
      tick(1)
      for i = first, rest - 1, 16 do ]] .. concat(calls, " ") .. [[ end
      for i = rest, last do kept[1] = call(value, i) end
      tick(2)
    end]]
end

-- LuaJIT allows a trace 15 tail calls, so it would never compile 16 calls that
-- end in `return f(x)`. This allows each four; far more makes compiling slow.
local compiles = jit and jit.status()
if compiles then jit.opt.start("loopunroll=64") end

-- LuaJIT compiles a function after 112 calls, and a loop after 56 turns. If the
-- call came first, each branch in it would start a trace that runs on through
-- the loop for milliseconds, and fails. So the loop takes its turns in advance,
-- on built-in functions.
local function preheat(loop, n, kept)
  jit.opt.start("hotloop=56") -- the default; setting it resets the counters
  if n >= 112 then loop(1, 16 * 53, type, rawequal, false, kept) end
end

-- Compiling anew can take longer than a sample's calls, so it is timed and left
-- out. Not while counting, where each reading of the clock is a cut, nor under
-- -jv or -jdump, whose listener this would replace.
local compiling = 0
if compiles and not (os.getenv("ATTRIB_MARK") or package.loaded["jit.v"] or package.loaded["jit.dump"]) then
  jit.attach(function(event)
    if event == "start" then
      tick(3)
    elseif event == "stop" or event == "abort" then
      tick(4)
      compiling = compiling + span(3)
    end
  end, "trace")
end

-- A collection shrinks the stack; growing it again is not the call's doing.
local function deepen(levels)
  if levels == 0 then return 0 end
  return deepen(levels - 1) + 1
end

local function measure(case, value, n)
  local spec, kept = case.spec, {}
  for j = 1, 16 do kept[j] = false end
  -- LuaJIT patches bytecode that it has given up on, so each sample gets a new loop.
  local loop = assert(compile(loop_source, "=attrib loop"))()
  collectgarbage("collect")
  collectgarbage("stop")
  deepen(40)
  if jit then jit.flush() end
  if compiles then preheat(loop, spec.reset and 1 or n, kept) end
  local elapsed, heap = 0, 0
  for turn = 1, spec.reset and n or 1 do
    if spec.reset then spec.reset(value, turn) end
    local before = collectgarbage("count")
    compiling = 0
    loop(turn, spec.reset and turn or n, tick, case.call, value, kept)
    local compiled = compiling
    heap = heap + collectgarbage("count") - before
    elapsed = elapsed + math.max(span(1) - compiled, 0)
  end
  collectgarbage("restart")
  return {
    elapsed = math.floor(elapsed + 0.5),
    regions = spec.reset and n,
    -- LuaJIT's traces live on the same heap.
    bytes = not jit and heap >= 0 and heap * 1024 or nil,
  }
end

local function check(case, value)
  local spec = case.spec
  if spec.reset then spec.reset(value, 1) end
  local got = case.call(value, 1)
  if spec.result then got = spec.result(got, value) end
  local text = encode(got, true)
  if not text and spec.result then error("the result holds a function, userdata or a cycle", 0) end
  return '{"result":' .. (text or "null") .. "}"
end

-- Serving --------------------------------------------------------------------

local catalog, row_count = nil, 0

-- The catalog is read anew for each command, so that it stays off the heap.
local function each_line(visit)
  if not catalog then return end
  assert(catalog:seek("set"))
  for line in catalog:lines() do
    if visit(line) then return end
  end
end

local function row_case(line)
  local fields = {}
  for field in (line:gsub("^\239\187\191", ""):gsub("\r$", "") .. "\t"):gmatch("([^\t]*)\t") do
    fields[#fields + 1] = field
  end
  local row = {
    id = fields[1], family = fields[2] or "", op = fields[3] or "",
    bits = tonumber(fields[4] or "") or 0, param = fields[5] or "", operands = {},
  }
  for i = 6, #fields do row.operands[i - 5] = fields[i] end
  for _, r in ipairs(row_specs) do
    if (r.family == "*" or r.family == row.family) and (r.op == "*" or r.op == row.op) then
      return { id = row.id, row = row, spec = r.spec, call = r.spec.call }
    end
  end
  return { id = row.id, spec = {} }
end

local function number(word)
  return tonumber(word and word:match("^%d+$") or "") or error(format("%q is not a whole number", word or ""), 0)
end

local empty = { spec = {}, call = function(_, i) return i end }

local function find(word)
  if word == "empty" then return empty end
  local index, found = number(word), nil
  if index >= row_count then return named[index - row_count + 1] or error("there is no case " .. word, 0) end
  each_line(function(line)
    if index == 0 then found = row_case(line) end
    index = index - 1
    return found
  end)
  return found
end

local function entry(case)
  local spec, labels = case.spec, nil
  for key, value in pairs(spec.labels or {}) do
    labels = labels or {}
    labels[tostring(key)] = tostring(value)
  end
  return {
    id = case.id, group = case.group, labels = labels, unsupported = not case.call or nil,
    calls = spec.calls, samples = spec.samples, mode = spec.mode,
  }
end

local function version(facts)
  local v = {}
  for key, value in pairs(facts or {}) do v[key] = value end
  v.attrib, v.interpreted, v.language, v.lua, v.clock = 1, true, "lua", _VERSION, clock_name
  -- From 5.2 the seed is the time, which processes that start in one second share.
  v.seeded = (jit or _VERSION ~= "Lua 5.1") and true or nil
  if jit then
    local status = { jit.status() }
    status[1] = status[1] and "on" or "off"
    v.lua, v.arch, v.os, v.jit = jit.version, jit.arch, jit.os, concat(status, " ")
  end
  return v
end

local function answer(facts, command, first, second)
  if command == "calls" or command == "check" then
    local case, n, value = find(first), command == "check" and 1 or number(second), nil
    if case.spec.setup then value = case.spec.setup(n, case.row) end
    if not case.call or rawequal(value, attrib.unsupported) then return '{"unsupported":true}' end
    return command == "check" and check(case, value) or encode(measure(case, value, n))
  elseif command == "list" then
    local cases = {}
    each_line(function(line) cases[#cases + 1] = entry(row_case(line)) end)
    for _, case in ipairs(named) do cases[#cases + 1] = entry(case) end
    return encode { cases = cases }
  elseif command == "version" then
    return encode(version(facts)) or error("the facts hold a function, userdata or a cycle", 0)
  end
  error("unknown command: " .. command, 0)
end

--- Answers attrib until it is done. `facts`, such as versions, go in the run's header.
function attrib.serve(facts)
  local path = arg and #arg > 0 and arg[#arg]
  if path and path:sub(1, 1) ~= "-" then
    catalog = assert(io.open(path, "rb"))
    each_line(function() row_count = row_count + 1 end)
  end
  for line in commands:lines() do
    local command, first, second = line:match("^%s*(%S*)%s*(%S*)%s*(%S*)")
    if command == "quit" then break end
    if command ~= "" then
      local ok, text = pcall(answer, facts, command, first, second)
      if not ok then
        collectgarbage("restart")
        text = encode { error = tostring(text) }
      end
      -- C code can still print to standard output; the first newline ends its line.
      answers:write("\n", text, "\n")
      answers:flush()
    end
  end
end

return attrib
