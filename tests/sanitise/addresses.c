/* With a case's name, it misuses memory in that way. With none, it comes as near as it may. */
#include <alloca.h>
#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define CASE(name) for (int fault = !strcmp(chosen, name), once = 1; once; once = 0)
#define APART __attribute__((noipa))

struct large { long items[8]; };
struct __attribute__((packed)) odd { char c; int i; };

volatile int sink, zero;
char global[13];
jmp_buf back;

APART void *hidden(void *p) { return p; }
APART void touch(char *p, long at) { p[at] = 1; }
APART char *returned(void) { char local[4]; return hidden(local); }
APART int in_parameter(struct large l, int at) { return l.items[at]; }
APART void leaps(void) { char local[40]; touch(local, 0); longjmp(back, 1); }
APART long many(long a, long b, long c, long d, long e, long f, struct large l) { return l.items[0]; }
__attribute__((no_sanitize_address)) int excused(char *p) { return p[14]; }

APART void on_stack(int n)
{
    struct large l = {{0}};
    for (int i = 0; i < 3; i++) {
        char varying[n + 40 * i];
        touch(varying, n - 1 + many(0, 0, 0, 0, 0, 0, l));
    }
    touch(alloca(n), 0);
}

APART int jumps_into_blocks(int n)
{
    int sum = 0;
    for (int i = 0; i < 4; i++) {
        switch (i) {
            char skipped[300];
        case 1:
            touch(skipped, 299);
            continue;
        default:
            touch(skipped, 0);
        }
        if (i == n)
            goto inside;
        {
            char local[3];
        inside:
            touch(local, 2);
            sum += ({ char c[1]; goto near; near: touch(c, 0); c[0]; }) + local[2];
        }
    }
    return sum;
}

/* No red zone may be left below this frame. */
APART int stack_is_clear(void)
{
    return !__asan_region_is_poisoned((char *)__builtin_frame_address(0) - 4096, 4096);
}

int main(int count, char **words)
{
    const char *chosen = count > 1 ? words[1] : "";
    char *heap = hidden(calloc(20, 1));

    CASE("heap") sink = heap[19 + fault];
    CASE("before") heap[zero - fault] = 0;
    CASE("straddles") sink = ((struct odd *)(heap + 15 + fault))->i;
    CASE("atomic") __atomic_fetch_add((int *)heap + 4 + fault, 1, __ATOMIC_RELAXED);
    CASE("copy") { struct large *p = hidden(malloc(64 - fault)), l = {{0}}; *p = l; free(hidden(p)); }
    CASE("passed") { struct large *p = hidden(calloc(64 - fault, 1)); in_parameter(*p, 0); free(p); }
    CASE("freed") { char *p = hidden(malloc(1)); *p = 0; if (fault) free(p); sink = *p; free(p); }
    CASE("overlap") memcpy(heap, heap + 10 - fault, 10);
    CASE("stack") { char local[5] = ""; sink = local[4 + fault]; }
    CASE("aligned") { _Alignas(128) char local[5]; touch(local, 4 + fault); sink = 1 / !((long)hidden(local) & 127); }
    CASE("parameter") in_parameter((struct large){{0}}, 7 + fault);
    CASE("scope") { int outer = 0, *p = &outer; { int inner = 1; if (fault) p = &inner; } sink = *p; }
    CASE("break") { char *p = heap; for (;;) { char inner[400]; if (fault) p = inner; break; } touch(p, 0); }
    CASE("returned") touch(fault ? returned() : heap, 0);
    CASE("vla") { char varying[7 + zero]; touch(varying, 6 + fault); }
    CASE("global") global[12 + fault] = 0;
    CASE("literal") sink = "abc"[3 + fault + zero];
    CASE("leak") { void *p = hidden(malloc(77)); if (!fault) free(p); }

    on_stack(9);
    sink = jumps_into_blocks(2) + excused(global);
    if (!stack_is_clear())
        return 2;
    if (!setjmp(back))
        leaps();
    free(heap);
    return !stack_is_clear();
}
