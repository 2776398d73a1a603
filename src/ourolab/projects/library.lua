-- Lua's arithmetic, libraries, errors and collector. The output is compared with GCC's build's.
local numbers = {0, -0.0, 1, -1, 3, -7, 0.5, -2.5, 1e308, 2^53, 2^63, math.maxinteger, math.mininteger}
for _, operator in ipairs{"+", "-", "*", "/", "//", "%", "^", "&", "|", "~", "<<", ">>", "<", "<=", "=="} do
  local apply = load("local a, b = ... return a " .. operator .. " b", "=" .. operator)
  for _, a in ipairs(numbers) do
    for _, b in ipairs(numbers) do
      local _, result = pcall(apply, a, b)
      print(a, operator, b, result ~= result and "nan" or result)
    end
  end
end
for _, n in ipairs(numbers) do
  print(("%a %.17g %q"):format(n, n, n), math.tointeger(n), math.floor(n), math.fmod(n, 3))
end
for _, text in ipairs{"0x.8p1", "1e", " 12 ", "9223372036854775808", "0xffffffffffffffffff"} do
  print(tonumber(text), tonumber(text, 36))
end

for _, layout in ipairs{"<i3", ">I7", "!8bXdi16", "<f", ">d", "<j"} do
  local packed = layout:pack(100, 200)
  print(packed:byte(1, -1))
  print(layout:unpack(packed))
end
print(("f(a(b)c) THE (quick) fox"):gsub("%b()", string.upper))
print(("key = value; k2=v2"):gsub("(%w+)%s*=%s*(%w+)", "%2=%1"))
print(("one two"):find("%f[%a]t(.-)$"))
for position, code in utf8.codes(utf8.char(72, 228, 8364, 0x10FFFF)) do print(position, code) end

math.randomseed(42)
local list = {}
for i = 1, 5000 do list[i] = math.random(1 << 40) end
table.sort(list, function(a, b) return a > b end)
print(table.concat(table.move(list, 2000, 2010, 1, {}), " "), math.random())

local walker = coroutine.wrap(function(n)
  local guard <close> = setmetatable({}, {__close = function(_, why) print("closed", why) end})
  while n < 4 do n = n + select(2, pcall(coroutine.yield, n)) end
  error("at " .. n, 0)
end)
print(walker(1), walker(1), walker(1), pcall(walker, 1))
getmetatable("").__call = function(text, n) return text:rep(n, "-") end
print(("ab")(3), select(2, pcall(function() local function f() return f() + 1 end f() end)):match("stack overflow"))
print(load("return 1 +", "=chunk"))
print(load(string.dump(function(a, ...) return a, select("#", ...) end, true), "", "b")(1, 2, 3))

for _, mode in ipairs{"generational", "incremental"} do
  collectgarbage(mode)
  local weak, finalised = setmetatable({}, {__mode = "k"}), 0
  for i = 1, 20000 do weak[setmetatable({}, {__gc = function() finalised = finalised + 1 end})] = i end
  collectgarbage()
  collectgarbage()
  print(mode, finalised, next(weak))
end
