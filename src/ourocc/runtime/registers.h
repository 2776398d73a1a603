/* For the unwinder: saving and loading the registers that calls preserve, in an array that is
 * indexed by their DWARF numbers. The slot after the last register holds the program counter.
 *
 * Where the code that returns from a signal may have no unwinding entry, SIGNAL_RETURN is that
 * code, and SAVED_AT tells where above the stack pointer the kernel put each register. */

#define FUNCTION(name, body)                                                                    \
    __asm__(".pushsection .text\n.balign 4\n.globl " name "\n.hidden " name "\n"                \
            ".type " name ", %function\n" name ":\n" body "\n.size " name ", . - " name "\n"    \
            ".popsection");

/* Saves them as they will be when it has returned. */
void __ourocc_save_registers(word *registers);
/* Also loads the two that carry an exception to its handler, and pops a shadow stack to `shadow`. */
__attribute__((noreturn)) void __ourocc_load_registers(word *registers, const word *shadow);

#if defined __x86_64__
enum { REGISTERS = 17, STACK = 7, EXCEPTION = 0, SELECTOR = 1 };
FUNCTION("__ourocc_save_registers",
         "movq %rbx, 8*3(%rdi); movq %rbp, 8*6(%rdi)\n"
         ".irp n, 12, 13, 14, 15; movq %r\\n, 8*\\n(%rdi); .endr\n"
         "leaq 8(%rsp), %rax; movq %rax, 8*7(%rdi); movq (%rsp), %rax; movq %rax, 8*17(%rdi); ret")
FUNCTION("__ourocc_load_registers",
         "testq %rsi, %rsi; jz 2f; movl $1, %eax\n"
         "1: incsspq %rax; rdsspq %rcx; cmpq %rsi, %rcx; jb 1b; 2:\n"
         "movq (%rdi), %rax; movq 8(%rdi), %rdx; movq 8*3(%rdi), %rbx; movq 8*6(%rdi), %rbp\n"
         ".irp n, 12, 13, 14, 15; movq 8*\\n(%rdi), %r\\n; .endr\n"
         "movq 8*17(%rdi), %rcx; movq 8*7(%rdi), %rsp; notrack jmp *%rcx")
#define READ_SHADOW_STACK "rdsspq %0"

#elif defined __i386__
enum { REGISTERS = 9, STACK = 4, EXCEPTION = 0, SELECTOR = 2 };
FUNCTION("__ourocc_save_registers",
         "movl 4(%esp), %ecx; movl %ebx, 12(%ecx); movl %ebp, 20(%ecx); movl %esi, 24(%ecx)\n"
         "movl %edi, 28(%ecx); leal 4(%esp), %eax; movl %eax, 16(%ecx)\n"
         "movl (%esp), %eax; movl %eax, 36(%ecx); ret")
FUNCTION("__ourocc_load_registers",
         "cmpl $0, 8(%esp); je 2f; movl $1, %eax\n"
         "1: incsspd %eax; rdsspd %ecx; cmpl 8(%esp), %ecx; jb 1b; 2:\n"
         "movl 4(%esp), %eax; movl 8(%eax), %edx; movl 12(%eax), %ebx; movl 20(%eax), %ebp\n"
         "movl 24(%eax), %esi; movl 28(%eax), %edi; movl 36(%eax), %ecx\n"
         "pushl 16(%eax); movl (%eax), %eax; movl (%esp), %esp; notrack jmp *%ecx")
#define READ_SHADOW_STACK "rdsspd %0"
#define SIGNAL_RETURN "\xb8\xad\0\0\0\xcd\x80" /* mov $173, %eax; int $0x80 */
#define SAVED_AT(n) (160 + 4 * (11 - (n)))
enum { SAVED_COUNT = 8, SAVED_PC = 160 + 4 * 14 };

#elif defined __aarch64__
enum { REGISTERS = 97, STACK = 31, EXCEPTION = 0, SELECTOR = 1 };
#define EACH(move)                                                                              \
    ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n" move " x\\n, [x0, 8*\\n]\n.endr\n" \
    ".irp n, 8, 9, 10, 11, 12, 13, 14, 15\n" move " d\\n, [x0, 8*(64+\\n)]\n.endr\n"
FUNCTION("__ourocc_save_registers",
         EACH("str") "mov x1, sp; str x1, [x0, 8*31]; str x30, [x0, 8*97]; ret")
FUNCTION("__ourocc_load_registers",
         EACH("ldr") "ldr x16, [x0, 8*97]; ldr x17, [x0, 8*31]; ldp x0, x1, [x0]\n"
                     "mov sp, x17; ret x16")
#define SIGNAL_RETURN "\x68\x11\x80\xd2\x01\0\0\xd4" /* mov x8, #139; svc #0 */
#define SAVED_AT(n) (312 + 8 * (n))
enum { SAVED_COUNT = 32, SAVED_PC = SAVED_AT(32) };

#elif defined __riscv
enum { REGISTERS = 65, STACK = 2, EXCEPTION = 10, SELECTOR = 11 };
#define EACH(move)                                                                              \
    ".irp n, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27\n" move " x\\n, 8*\\n(a0)\n"          \
    "f" move " f\\n, 8*(32+\\n)(a0)\n.endr\n" move " ra, 8(a0)\n"
FUNCTION("__ourocc_save_registers", EACH("sd") "sd sp, 16(a0); sd ra, 8*65(a0); ret")
FUNCTION("__ourocc_load_registers",
         EACH("ld") "ld t1, 8*65(a0); ld t2, 16(a0); ld a1, 88(a0); ld a0, 80(a0)\n"
                    "mv sp, t2; jr t1")
#define SIGNAL_RETURN "\x93\x08\xb0\x08\x73\0\0\0" /* li a7, 139; ecall */
#define SAVED_AT(n) (304 + 8 * (n))
enum { SAVED_COUNT = 32, SAVED_PC = SAVED_AT(0) };
#endif

enum { PC = REGISTERS };
