/* The saved stack pointers of nested variable-length arrays may outnumber the registers. */
__attribute__((noipa)) void fill(int *to, int n) {
  while (n--) to[n] = n;
}
#define ONE(inner) { int a[n]; fill(a, n); inner sum += a[n - 1]; } fill(&sum, 0);
#define FOUR(inner) ONE(ONE(ONE(ONE(inner))))
__attribute__((noipa)) int nest(int n) {
  int sum = 0;
  FOUR(FOUR(FOUR(FOUR())))
  fill(&n, 1);
  return sum;
}
int main(void) { return nest(3) != 32; }
