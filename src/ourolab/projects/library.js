// QuickJS's numbers, libraries and errors. The output is compared with GCC's build's.
function show(source) {
  try { print(source + " => " + JSON.stringify(String(eval(source)))); }
  catch (error) { print(source + " throws " + error); }
}
const values = ["0", "-0", "-7", "2.5", "2**31", "2**53", "1e308", "NaN", "'12'", "null", "-5n", "3n**50n"];
for (const operator of "+ - * / % & | ^ >>> < == ===".split(" "))
  for (const a of values) for (const b of values) show(`(${a}) ${operator} (${b})`);
for (const a of values)
  for (const method of ["toString(7)", "toFixed(3)", "toExponential(9)", "toPrecision(20)"])
    show(`(${a}).${method}`);
for (const kind of "Int8 Uint8Clamped Int16 Uint32 Float32 Float64".split(" "))
  show(`${kind}Array.from([300, -1.5, 2.5, 1e10, NaN, 0.1]).sort()`);
[
  "(7n ** 900n / 11n ** 300n % 13n ** 200n).toString(36)",
  "BigInt.asIntN(70, -(2n ** 200n) - 12345n >> 3n)",
  "/(?<year>\\d{4})-(?=0)(\\d+?)\\b/.exec('on 2024-05 or so').groups.year",
  "'Straße ǅ ΑΣ'.toUpperCase().toLowerCase().normalize('NFKD')",
  "'aαb𝒳'.replace(/\\p{Script=Greek}|\\p{Lu}/gu, c => c.codePointAt(0))",
  "new Date(Date.UTC(1969, 13, 31, 25)).toISOString() + Date.parse('2001-02-03T04:05:06.007Z')",
  "JSON.stringify(JSON.parse('{\"a\":[1e-7,{\"b\":\"\\\\u00e9\"}]}'), null, 1)",
  "[...(function* () { try { yield* [1, 2]; } finally { yield 3; } })()]",
  "[...new Map([[NaN, 1], [0, 2], [-0, 3], [NaN, 4]])]",
  "Array.from({length: 999}, (_, i) => i * 7919 % 1009).sort((a, b) => a - b).slice(500, 510)",
  "new (class extends Array { #n = 4; get n() { return this.#n + this.length; } })(3).n",
  "new Proxy({}, {get: (_, key) => key.length}).abc",
  "(function f() { return f() + 1; })()",
  "encodeURIComponent('é/€') + parseInt('zz', 36) + parseFloat('1.5e3x') + Math.clz32(9)",
  "let let",
].forEach(show);
