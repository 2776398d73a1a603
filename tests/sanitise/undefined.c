/* With a case's name, it has that undefined behaviour. With none, it comes as near as it may. */
#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define CASE(name) for (int fault = !strcmp(chosen, name), once = 1; once; once = 0)

struct pair { int first, second[2], third; };
struct old_style { int length, items[1]; };
typedef int lanes __attribute__((vector_size(16)));

volatile int sink, zero;
__attribute__((noinline, nonnull(2))) void takes(int *any, int *some) { sink = any == some; }
__attribute__((noinline, returns_nonnull)) int *gives(int *p) { return p; }
__attribute__((no_sanitize("signed-integer-overflow"))) int excused(int x) { return x * 2; }
__attribute__((no_sanitize_undefined)) int also_excused(int *p, int x) { return p[0] << x; }
__attribute__((noreturn)) void stops(void) { /* "returns" */ }

int main(int count, char **words)
{
    const char *chosen = count > 1 ? words[1] : "";
    struct pair pair = {0}, *absent = (struct pair *)(intptr_t)zero;
    int array[4] = {0};

    CASE("add") sink = INT_MAX - 1 + zero + 1 + fault;
    CASE("subtract") { long long x = LLONG_MIN + 1 + zero; x -= 1 + fault; sink = x; }
    CASE("multiply") sink = (0x3fffffff + fault) * 2;
    CASE("limbs") sink = ((_BitInt(200))1 << 198) - 1 + fault + ((_BitInt(200))1 << 198) > 0;
    CASE("negate") sink = -(INT_MIN + 1 - fault);
    CASE("abs") sink = abs(INT_MIN + 1 - fault);
    CASE("lanes") { lanes v = {0, INT_MAX - 1}; v += 1 + fault; sink = v[1]; }
    CASE("quotient") sink = (INT_MIN + 1 - fault) / (zero - 1);
    CASE("remainder") sink = 7u % (zero + 1 - fault);
    CASE("float-divide") sink = 0.0 < 1.0 / (zero + 1 - fault);
    CASE("float-cast") sink = (unsigned char)(255.5f + fault);
    CASE("float-least") sink = (int)(-2147483648.0f * (1 + fault));
    CASE("exponent") sink = 1u >> (31L + fault);
    CASE("base") sink = 1 << (30 + fault);
    CASE("index") sink = array[3 + fault];
    CASE("one-past") takes(&pair.second[2 + fault], array);
    CASE("vla-index") { int rows[2 + zero][3 + zero]; sink = rows[1][0] = 0; takes(&rows[1][3 + fault], array); }
    CASE("vla-length") { char v[zero + 1 - fault]; sink = sizeof v; }
    CASE("null") *(fault ? (int *)absent : array) = 1;
    CASE("row") (*(fault ? (int (*)[4])absent : &array))[1] = 1;
    CASE("returns") if (fault) stops();
    CASE("member") sink = (fault ? absent : &pair)->third;
    CASE("misaligned") sink = *(int *)((char *)array + fault);
    CASE("wraps") sink = (char *)(UINTPTR_MAX - 1 + zero) + 1 + fault != 0;
    CASE("bool") { _Bool b; memset(&b, 1 + fault, 1); sink = b; }
    CASE("clz") sink = __builtin_clz(1 - fault);
    CASE("argument") takes((int *)absent, fault ? (int *)absent : array);
    CASE("result") gives(fault ? (int *)absent : array);
    CASE("unreachable") if (fault) __builtin_unreachable();
    CASE("room") { int *p = malloc(8); p[1 + fault] = 0; free(p); }

    struct old_style *old = malloc(sizeof *old + 8);
    old->items[1 + zero] = 0;
    free(old);
    sink = (size_t)&((struct pair *)0)->third + __builtin_constant_p(absent->first / zero);
    sink = excused(INT_MAX - zero) + also_excused(array, 32 + zero) * 0;
    return 0;
}
