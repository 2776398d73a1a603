/* Chains of empty blocks into one join, some of which give its phis different values. */
__attribute__((noinline)) static int pick(int a, int b) {
  int r = 7;
  switch (a) {
    { case 0: case 1: case 2: break; }
  case 3: if (b) goto one; else goto two;
  case 4: if (b) r = 1; goto one;
  case 5: r = 5;
  case 6: if (b > 1) { if (b > 2) goto two; goto one; } r += b;
  }
one:
two:
  return r;
}

int main(void) {
  static const int expected[8][3] = {
    {7, 7, 7}, {7, 7, 7}, {7, 7, 7}, {7, 7, 7}, {7, 1, 1}, {5, 6, 5}, {7, 8, 7}, {7, 7, 7}};
  for (int a = 0; a < 8; a++)
    for (int b = 0; b < 3; b++)
      if (pick(a, b) != expected[a][b]) return 1;
}
