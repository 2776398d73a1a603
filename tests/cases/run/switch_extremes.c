/* Cases whose distance does not fit in 64 signed bits. */
__attribute__((noinline)) static int far_apart(long long x) {
  switch (x) {
  case -0x7fffffffffffffffLL - 1: return 1;
  case 1: return 2;
  case 2: return 3;
  case 4: return 4;
  case 0x7fffffffffffffffLL: return 5;
  default: return 0;
  }
}

int main(void) { return far_apart(4) != 4 || far_apart(~0ull >> 1) != 5 || far_apart(1ull << 63) != 1; }
