/* Microsoft's convention, with assembly on the other side of each call. */
#include <stdlib.h>

#define MS __attribute__((ms_abi, noinline))
struct big { long a, b, c; };
struct pair { float x, y; };

MS struct big mixed(int a, double b, struct big c, struct pair d, float e) {
  __asm__ volatile("xorl %%esi, %%esi; xorps %%xmm9, %%xmm9" : : : "rsi", "xmm9");
  c.a += a + b + d.y + e;
  return c;
}

/* Returns the sum of what the convention puts in rdx, xmm2 and r9, and on the stack. */
MS long fetch(int, ...);
/* Calls `mixed` as the convention says, and returns rsi and xmm9, which it must keep. */
long drive(struct big *result, struct big *argument);
__asm__(".text; fetch: movq %xmm2, %rax; cmpq %rax, %r8; jne 1f; cvttsd2si %xmm2, %rax;"
        "addq %rdx, %rax; addq %r9, %rax; addq 40(%rsp), %rax; 1: ret;"
        "drive: subq $56, %rsp; movq %rdi, %rcx; movq %rsi, %r9; movl $1, %edx;"
        "cvtsi2sd %edx, %xmm2; movl $0x40000000, 36(%rsp); movl $0x40800000, 40(%rsp);"
        "movl $7, %esi; movq %rsi, %xmm9; call mixed;"
        "movq %xmm9, %rax; addq %rsi, %rax; addq $56, %rsp; ret");

int main(void) {
  struct big start = {10, 20, 30}, result = mixed(1, 1.0, start, (struct pair){0, 2}, 4);
  if (result.a != 18 || result.c != 30 || start.a != 10) abort();
  if (drive(&result, &(struct big){100, 2, 3}) != 14 || result.a != 108 || result.b != 2) abort();
  return fetch(0, 1L, 20.0, 300L, 4000L) != 4321;
}
