/* Recursions of every shape of frame run into a guard page that has mapped memory under it, from
   many starting points. Prints the shapes that get past it or write beyond it. */
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { PAGE = 4096, BELOW = 48 * PAGE, ABOVE = 4 * PAGE };
enum { FAULTED = 1, GOT_PAST };
static char *guard;
static sigjmp_buf back;
static volatile unsigned long amount;
static volatile int always = 1;
static struct small { char bytes[3000]; } small;
static struct large { char bytes[9000]; } large;
static struct aligned { _Alignas(16384) char bytes[8]; } aligned;

#define KEEP(p) __asm__ volatile("" : : "r"(p) : "memory")
#define NOIPA __attribute__((noipa))
static NOIPA void take_small(struct small s) {}
static NOIPA void take_large(struct large s) {}
static NOIPA void take_aligned(struct aligned s) {}
static NOIPA void check(void) {
  if ((char *)__builtin_frame_address(0) < guard) siglongjmp(back, GOT_PAST);
}
static NOIPA void leaf(void) {
  volatile char array[4096 + 64];
  array[0] = 1;
  KEEP(array);
  if (array < guard) siglongjmp(back, GOT_PAST);
}
static NOIPA char *bare_leaf(void) {
  volatile char array[3 * 4096];
  char *volatile where = (char *)array;
  array[0] = 1;
  return where;
}

#define FIXED(size) char fixed[size]; KEEP(fixed);
#define ALLOCA KEEP(__builtin_alloca(amount));
#define VLA char varying[amount]; KEEP(varying);
#define SHAPES(X) \
  X(under_a_page, FIXED(4040)) \
  X(two_pages, FIXED(8192)) \
  X(loop_of_pages, FIXED(30000)) \
  X(over_aligned, _Alignas(8192) FIXED(10)) \
  X(only_alloca, ALLOCA) \
  X(small_then_alloca, FIXED(400) ALLOCA) \
  X(fixed_then_alloca, FIXED(3900) ALLOCA) \
  X(fixed_then_vla, FIXED(8000) VLA) \
  X(aligned_vla, _Alignas(8192) VLA) \
  X(vla_in_a_loop, for (int i = 0; i < 3; i++) { VLA } ALLOCA) \
  X(arguments, take_large(large);) \
  X(alloca_then_arguments, ALLOCA take_small(small);) \
  X(alloca_then_many_arguments, FIXED(2000) VLA take_large(large);) \
  X(aligned_arguments, take_aligned(aligned);) \
  X(small_then_leaf, FIXED(400) leaf();) \
  X(small_then_bare_leaf, FIXED(400) if (bare_leaf() < guard) siglongjmp(back, GOT_PAST);) \
  X(late_prologue, if (!always) return; FIXED(30000))

#define DEFINE(name, body) static NOIPA void name(void) { body check(); name(); KEEP(0); }
SHAPES(DEFINE)
#define LIST(name, body) {#name, name},
static const struct { const char *name; void (*run)(void); } shapes[] = {SHAPES(LIST)};

static void caught(int number) { siglongjmp(back, FAULTED); }

static NOIPA int holds(void (*run)(void), int room) {
  static ucontext_t context;
  int outcome = sigsetjmp(back, 1);
  if (outcome) return outcome == FAULTED;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = guard + PAGE, .ss_size = room};
  makecontext(&context, run, 0);
  return setcontext(&context);
}

int main(void) {
  static char spare[1 << 16];
  static const unsigned long amounts[] = {0, 4080, 4096, 20000};
  char *memory = mmap(0, BELOW + ABOVE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  guard = memory + BELOW - PAGE;
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = caught, .sa_flags = SA_ONSTACK}, 0);
  mprotect(guard, PAGE, PROT_NONE);
  for (unsigned shape = 0; shape < sizeof shapes / sizeof *shapes; shape++) {
    int is_safe = 1;
    __builtin_memset(memory, 0x55, BELOW - PAGE);
    for (int each = 0; each < 4; each++) {
      amount = amounts[each];
      for (int room = 256; room < ABOVE; room += 80) is_safe &= holds(shapes[shape].run, room);
    }
    for (char *p = memory; p < guard; p++) is_safe &= *p == 0x55;
    if (!is_safe) puts(shapes[shape].name);
  }
}
