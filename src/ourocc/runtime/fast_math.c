/* A program that is linked with -ffast-math takes subnormal numbers to be zero, as with GCC.
   The driver asks for this name, which brings the constructor. */
const char __ourocc_fast_math = 1;

__attribute__((constructor)) static void flush_to_zero(void) {
#if defined __x86_64__
    unsigned control;
    __asm__ volatile("stmxcsr %0; orl $0x8040, %0; ldmxcsr %0" : "=m"(control));
#elif defined __aarch64__
    unsigned long control;
    __asm__ volatile("mrs %0, fpcr; orr %0, %0, 1 << 24; msr fpcr, %0" : "=r"(control));
#endif
}
