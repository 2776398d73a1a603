/* Each machine's constraint letters and operand modifiers. */
#include <stdlib.h>

#define CHECK(x) ((x) ? (void)0 : exit(__LINE__))

long global = 9;

#ifdef __aarch64__
static int add(int a, int b) {
    asm("add %w0, %w1, %w2" : "=r"(a) : "r"(a), "rI"(b));
    return a;
}

static long process(void) {
    register long number asm("x8") = 172, result asm("x0");
    asm volatile("svc #0" : "=r"(result) : "r"(number) : "memory", "x17", "x30", "v8");
    return result;
}

static void specific(void) {
    long old, address;
    int status, is_less;
    double d = 1.5;
    typedef int v4 __attribute__((vector_size(16)));
    v4 v = {1, 2, 3, 4};
    asm volatile("1: ldxr %0, %2; stxr %w1, %x3, %2; cbnz %w1, 1b"
                 : "=&r"(old), "=&r"(status), "+Q"(global) : "rZ"(0L));
    CHECK(old == 9 && global == 0);
    asm("fadd %d0, %d0, %d0" : "+w"(d));
    asm("add %0.4s, %0.4s, %0.4s" : "+w"(v));
    CHECK(d == 3 && v[3] == 8);
    asm("cmp %1, %2" : "=@cclt"(is_less) : "r"(old), "I"(10));
    asm("adrp %0, %1; add %0, %0, :lo12:%1" : "=r"(address) : "S"(&global));
    asm("and %0, %0, %1" : "+r"(old) : "L"(0xf8L));
    CHECK(is_less && address == (long)&global && old == 8);
    asm("ldr %0, =0x123456789abc; b 1f; .ltorg; 1:" : "=r"(old));
    CHECK(old == 0x123456789abc);
}
#define JUMP_IF "cbnz %w0, %l[taken]"
#else
static int add(int a, int b) {
    asm("add%i2 %0, %z1, %2" : "=r"(a) : "rJ"(a), "rI"(b));
    return a;
}

static long process(void) {
    register long number asm("a7") = 172, result asm("a0");
    asm volatile("ecall" : "=r"(result) : "r"(number) : "memory", "t6", "ra", "fs0");
    return result;
}

static void specific(void) {
    long old, address;
    double d = 1.5;
    asm volatile("amoswap.d %0, %z2, %1" : "=r"(old), "+A"(global) : "rJ"(0L));
    CHECK(old == 9 && global == 0);
    asm("fadd.d %0, %0, %0" : "+f"(d));
    asm("lla %0, %1" : "=r"(address) : "S"(&global));
    CHECK(d == 3 && address == (long)&global);
    asm(".option push; .option norvc; .insn r 0x33, 0, 0, %0, %0, %0; .option pop" : "+r"(old));
    CHECK(old == 18);
}
#define JUMP_IF "bnez %0, %l[taken]"
#endif

static int is_set(int flag) {
    asm goto(JUMP_IF : : "r"(flag) : : taken);
    return 0;
taken:
    return 1;
}

int main(int count, char **arguments) {
    CHECK(add(count, 41) == 42 && add(0, count) == 1);
    CHECK(add(0x7fffffff, count) < 0);
    CHECK(process() > 0);
    CHECK(is_set(count) && !is_set(count - 1));
    specific();
    static _Thread_local char own;
    CHECK(__builtin_labs(&own - (char *)__builtin_thread_pointer()) < 4096);
    return 0;
}
