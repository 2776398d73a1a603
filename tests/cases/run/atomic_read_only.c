/* An atomic load only reads, however it is done. */
#include <stdatomic.h>
#include <sys/mman.h>

struct two { short a, b; };
struct eight { _Alignas(8) char bytes[8]; };
struct twelve { int words[3]; };

int main(void) {
    char *page = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    atomic_store((_Atomic long long *)page, 0x0102030405060708);
    mprotect(page, 4096, PROT_READ);
    struct two two;
    struct eight eight;
    struct twelve twelve;
    __atomic_load((struct two *)page, &two, __ATOMIC_SEQ_CST);
    __atomic_load((struct eight *)page, &eight, __ATOMIC_ACQUIRE);
    __atomic_load((struct twelve *)page, &twelve, __ATOMIC_RELAXED);
    return atomic_load((_Atomic long long *)page) != 0x0102030405060708 ||
           *(_Atomic double *)(page + 8) != 0 || two.b != 0x0506 || eight.bytes[7] != 1 ||
           twelve.words[1] != 0x01020304;
}
