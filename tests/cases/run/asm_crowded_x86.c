/* Operands that allow memory go there when the registers run out. */
#ifdef __x86_64__
#define MOST "rax", "rbx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14"
#else
#define MOST "eax", "edx", "esi", "edi"
#endif

__attribute__((noipa)) int shuffle(int a, int b, int c, int d) {
  int first, second, third, tied;
  __asm__("movl %5, %%eax; movl %%eax, %0; addl %6, %%eax; movl %%eax, %1;"
          "addl %7, %%eax; addl %8, %%eax; movl %%eax, %2; addl %%eax, %3; incl %4"
          : "=&g"(first), "=&rm"(second), "=g"(third), "+g"(d), "=r"(tied)
          : "g"(a), "rm"(b), "g"(c), "g"(100), "4"(a)
          : MOST, "cc");
  return first == 1 && second == 3 && third == 106 && d == 110 && tied == 2;
}

int main(void) { return !shuffle(1, 2, 3, 4); }
