// Calls, objects, strings, floats and regular expressions, in about equal parts.
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
print(fib(29));

function tree(depth) { return depth ? { left: tree(depth - 1), right: tree(depth - 1) } : {}; }
function count(node) { return node.left ? 1 + count(node.left) + count(node.right) : 1; }
print(count(tree(16)));

function words(total) {
  var seed = 7, list = [];
  for (var i = 0; i < total; i++) {
    seed = seed * 48271 % 2147483647;
    list.push(seed.toString(36));
  }
  return list.sort();
}
print(words(20000).filter(function (word) { return /^[a-m]+\d.*[aeiou]$/.test(word); }).length);

function mandelbrot(step) {
  var inside = 0;
  for (var y = -1; y < 1; y += step) {
    for (var x = -2; x < 1; x += step) {
      for (var a = 0, b = 0, n = 0; n < 60 && a * a + b * b < 4; n++) {
        var next = a * a - b * b + x;
        b = 2 * a * b + y;
        a = next;
      }
      if (n == 60) inside++;
    }
  }
  return inside;
}
print(mandelbrot(0.012));
