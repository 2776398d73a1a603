// -mgeneral-regs-only -mno-red-zone
struct frame { unsigned long ip, cs, flags, sp, ss; };
static unsigned long code;

__attribute__((noipa)) void spoil(void) { asm volatile("xor %%esi, %%esi; xor %%r9d, %%r9d" ::: "rsi", "r9"); }
__attribute__((no_caller_saved_registers, used)) void careful(void) { spoil(); }
__attribute__((interrupt, used)) void plain(struct frame *frame) { spoil(), frame->ip += 2; }
__attribute__((interrupt, used)) void faulted(struct frame *frame, unsigned long error) {
    code = error, frame->ip += 2;
}
__attribute__((naked, used)) void leave_at_once(void) {
    register long *sp asm("sp");
    long status = *sp;
    asm volatile("syscall" : : "a"(60), "D"(status));
}

/* As the processor would. The handler must step over the ud2. */
#define INTERRUPT(rest) "mov %%ss, %%eax; mov %%rsp, %%rdx; and $-16, %%rsp; push %%rax; push %%rdx;" \
    "pushf; mov %%cs, %%eax; push %%rax; lea 1f(%%rip), %%rax; push %%rax;" rest "; 1: ud2;"

int main(void) {
    long kept = 77;
    asm volatile("call careful;" INTERRUPT("jmp plain") INTERRUPT("push $14; jmp faulted")
                 : "+S"(kept) : : "rax", "rdx", "memory", "cc");
    asm volatile("push %0; jmp leave_at_once" : : "r"(kept - 77 + code - 14));
    return 1;
}
