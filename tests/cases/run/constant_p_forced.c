/* One operand can make an expression constant, at any level of optimisation. */
volatile int effect;
int main(int x, char **arguments) {
  return !__builtin_constant_p(x && 0) || !__builtin_constant_p(x && 0 ? x : 34) ||
         __builtin_constant_p(x && 1) || __builtin_constant_p(effect++ && 0);
}
