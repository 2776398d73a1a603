/* Atomic operations that are not done in line, and flushing the instruction cache.
 *
 * Objects that no instruction covers are guarded by spin locks, chosen by address. The locks are
 * the one thing here that is exported, so that all of a process's modules can share them.
 */

#include "runtime.h"

/* The compiler knows these names as builtins, so the C names differ from the symbols. */
#define NAMED(symbol, declaration) ROUTINE declaration __asm__(symbol); declaration
#define ORDER __ATOMIC_SEQ_CST

__attribute__((weak, visibility("default"))) int __ourocc_atomic_locks[64 * 16];

static int *lock(void *object)
{
    int *held = &__ourocc_atomic_locks[((word)object >> 4) % 64 * 16];
    while (__atomic_exchange_n(held, 1, ORDER))
        while (__atomic_load_n(held, __ATOMIC_RELAXED))
            continue;
    return held;
}

static void copy(volatile u8 *to, const u8 *from, word size)
{
    while (size--)
        *to++ = *from++;
}

#ifdef __x86_64__
static int swap_pair(void *object, word *expected, const word *desired)
{
    u8 done;
    __asm__ volatile("lock cmpxchg16b (%3)"
                     : "=@ccz"(done), "+a"(expected[0]), "+d"(expected[1])
                     : "r"(object), "b"(desired[0]), "c"(desired[1])
                     : "memory", "cc");
    return done;
}

/* Intel and AMD promise that their processors with AVX load sixteen aligned bytes at once. */
static int load_pair(void *object, void *result)
{
    if (!__builtin_cpu_supports("avx") || !(__builtin_cpu_is("intel") || __builtin_cpu_is("amd")))
        return 0;
    __asm__ volatile("movdqa (%0), %%xmm0; movdqu %%xmm0, (%1)"
                     : : "r"(object), "r"(result) : "memory", "xmm0");
    return 1;
}
#endif

/* The one primitive: store `desired` if the object equals `expected`, and else update that.
 * A null `desired` only reads, and so works on memory that cannot be written.
 * Whatever the compiler does in line must be done so here too. */
static int swap_if(word size, void *object, void *expected, const void *desired)
{
#define NATIVE(type)                                                                            \
    if (size == sizeof(type) && (word)object % size == 0) {                                     \
        type seen, wanted;                                                                      \
        int done = 0;                                                                           \
        if (desired) {                                                                          \
            __builtin_memcpy(&seen, expected, sizeof seen);                                     \
            __builtin_memcpy(&wanted, desired, sizeof wanted);                                  \
            done = __atomic_compare_exchange_n((type *)object, &seen, wanted, 0, ORDER, ORDER); \
        } else                                                                                  \
            seen = __atomic_load_n((type *)object, ORDER);                                      \
        __builtin_memcpy(expected, &seen, sizeof seen);                                         \
        return done;                                                                            \
    }
    NATIVE(u32)
    NATIVE(u64)
    if (size < 4 && (word)object % 4 + size <= 4) {
        u32 *home = (u32 *)((word)object & -4), seen = __atomic_load_n(home, ORDER), wanted;
        int offset = (word)object % 4, equal;
        do {
            equal = desired != 0;
            for (word index = 0; index < size; index++)
                equal &= ((u8 *)&seen)[offset + index] == ((u8 *)expected)[index];
            wanted = seen;
            if (equal)
                copy((u8 *)&wanted + offset, desired, size);
            else
                copy(expected, (u8 *)&seen + offset, size);
        } while (equal && !__atomic_compare_exchange_n(home, &seen, wanted, 0, ORDER, ORDER));
        return equal;
    }
#ifdef __x86_64__
    if (size == 16 && (word)object % 16 == 0) {
        if (!desired && load_pair(object, expected))
            return 0;
        word old[2], fresh[2];
        copy((u8 *)old, expected, size);
        copy((u8 *)fresh, desired ? desired : expected, size);
        int done = swap_pair(object, old, fresh);
        copy(expected, (u8 *)old, size);
        return done;
    }
#endif
    int *held = lock(object), equal = desired != 0;
    for (word index = 0; equal && index < size; index++)
        equal = ((u8 *)object)[index] == ((u8 *)expected)[index];
    if (equal)
        copy(object, desired, size);
    else
        copy(expected, object, size);
    __atomic_store_n(held, 0, ORDER);
    return equal;
}

static void exchange(word size, void *object, const void *value, void *old)
{
    u8 seen[size];
    swap_if(size, object, seen, 0);
    while (!swap_if(size, object, seen, value))
        continue;
    if (old)
        copy(old, seen, size);
}

NAMED("__atomic_load", void load_any(word size, void *object, void *result, int order))
{
    swap_if(size, object, result, 0);
}

NAMED("__atomic_store", void store_any(word size, void *object, void *value, int order))
{
    exchange(size, object, value, 0);
}

NAMED("__atomic_exchange", void exchange_any(word size, void *object, void *value, void *old, int order))
{
    exchange(size, object, value, old);
}

NAMED("__atomic_compare_exchange",
      _Bool compare_any(word size, void *object, void *expected, void *desired, int order, int other))
{
    return swap_if(size, object, expected, desired);
}

NAMED("__atomic_is_lock_free", _Bool is_lock_free(word size, void *object))
{
    return size <= 8 && !(size & (size - 1)) && !((word)object & (size - 1));
}

ROUTINE void __atomic_feraiseexcept(int raised)
{
    void __sfp_handle_exceptions(int);
#if defined __aarch64__
    raised = (raised & 1) | (raised & 30) << 1;
#elif defined __riscv
    raised = raised >> 4 | (raised & 8) >> 1 | (raised & 4) << 1 | (raised & 2) << 3 | (raised & 1) << 5;
#endif
    __sfp_handle_exceptions(raised);
}

#define UPDATE(size, type, name, formula)                                                       \
    NAMED("__atomic_fetch_" #name "_" #size, type fetch_##name##size(type *object, type v, int order)) \
    {                                                                                           \
        type old = 0, fresh;                                                                    \
        do                                                                                      \
            fresh = formula;                                                                    \
        while (!swap_if(size, object, &old, &fresh));                                           \
        return old;                                                                             \
    }                                                                                           \
    NAMED("__atomic_" #name "_fetch_" #size, type name##_fetch##size(type *object, type v, int order)) \
    {                                                                                           \
        type old = fetch_##name##size(object, v, order);                                        \
        return formula;                                                                         \
    }

#define SIZED(size, type)                                                                       \
    NAMED("__atomic_load_" #size, type load##size(type *object, int order))                     \
    {                                                                                           \
        type value = 0;                                                                         \
        swap_if(size, object, &value, 0);                                                       \
        return value;                                                                           \
    }                                                                                           \
    NAMED("__atomic_store_" #size, void store##size(type *object, type value, int order))       \
    {                                                                                           \
        exchange(size, object, &value, 0);                                                      \
    }                                                                                           \
    NAMED("__atomic_exchange_" #size, type exchange##size(type *object, type value, int order)) \
    {                                                                                           \
        exchange(size, object, &value, &value);                                                 \
        return value;                                                                           \
    }                                                                                           \
    NAMED("__atomic_compare_exchange_" #size,                                                   \
          _Bool compare##size(type *object, type *expected, type desired, int order, int other)) \
    {                                                                                           \
        return swap_if(size, object, expected, &desired);                                       \
    }                                                                                           \
    UPDATE(size, type, add, old + v)                                                            \
    UPDATE(size, type, sub, old - v)                                                            \
    UPDATE(size, type, and, old & v)                                                            \
    UPDATE(size, type, or, old | v)                                                             \
    UPDATE(size, type, xor, old ^ v)                                                            \
    UPDATE(size, type, nand, ~(old & v))

SIZED(1, u8)
SIZED(2, u16)
SIZED(4, u32)
SIZED(8, u64)
#ifdef __SIZEOF_INT128__
SIZED(16, unsigned __int128)
#endif

#ifdef __riscv
/* GCC 12's objects call these, since the machine's atomic instructions take only words. */
#define SYNC(size, type, name)                                                                  \
    NAMED("__sync_fetch_and_" #name "_" #size, type sync_##name##size(type *object, type v))    \
    {                                                                                           \
        return fetch_##name##size(object, v, __ATOMIC_SEQ_CST);                                 \
    }                                                                                           \
    NAMED("__sync_" #name "_and_fetch_" #size, type name##_sync##size(type *object, type v))    \
    {                                                                                           \
        return name##_fetch##size(object, v, __ATOMIC_SEQ_CST);                                 \
    }
#define SYNC_ALL(size, type)                                                                    \
    NAMED("__sync_val_compare_and_swap_" #size, type swap##size(type *object, type old, type v)) \
    {                                                                                           \
        swap_if(size, object, &old, &v);                                                        \
        return old;                                                                             \
    }                                                                                           \
    NAMED("__sync_bool_compare_and_swap_" #size, _Bool try##size(type *object, type old, type v)) \
    {                                                                                           \
        return swap_if(size, object, &old, &v);                                                 \
    }                                                                                           \
    SYNC(size, type, add) SYNC(size, type, sub) SYNC(size, type, and)                           \
    SYNC(size, type, or) SYNC(size, type, xor) SYNC(size, type, nand)
SYNC_ALL(1, u8)
SYNC_ALL(2, u16)
#endif

#ifdef __aarch64__
typedef unsigned __int128 pair;

/* GCC's objects, the C library's among them, call these in place of single instructions. */
#define OUTLINED_ONE(name, size, type, order, builtin, operand)                                 \
    ROUTINE type __aarch64_##name##size##_##order(type value, type *object)                     \
    {                                                                                           \
        return builtin(object, operand, ORDER);                                                 \
    }
#define OUTLINED(size, type, order)                                                             \
    ROUTINE type __aarch64_cas##size##_##order(type expected, type desired, type *object)       \
    {                                                                                           \
        __atomic_compare_exchange_n(object, &expected, desired, 0, ORDER, ORDER);               \
        return expected;                                                                        \
    }                                                                                           \
    OUTLINED_ONE(swp, size, type, order, __atomic_exchange_n, value)                            \
    OUTLINED_ONE(ldadd, size, type, order, __atomic_fetch_add, value)                           \
    OUTLINED_ONE(ldclr, size, type, order, __atomic_fetch_and, ~value)                          \
    OUTLINED_ONE(ldeor, size, type, order, __atomic_fetch_xor, value)                           \
    OUTLINED_ONE(ldset, size, type, order, __atomic_fetch_or, value)
#define OUTLINED_SIZES(order)                                                                   \
    ROUTINE pair __aarch64_cas16_##order(pair expected, pair desired, pair *object)             \
    {                                                                                           \
        return __sync_val_compare_and_swap(object, expected, desired);                          \
    }                                                                                           \
    OUTLINED(1, u8, order) OUTLINED(2, u16, order) OUTLINED(4, u32, order) OUTLINED(8, u64, order)
OUTLINED_SIZES(relax)
OUTLINED_SIZES(acq)
OUTLINED_SIZES(rel)
OUTLINED_SIZES(acq_rel)
OUTLINED_SIZES(sync)
#endif

NAMED("__clear_cache", void clear_cache(char *start, char *end))
{
#if defined __aarch64__
    word type;
    __asm__ volatile("mrs %0, ctr_el0" : "=r"(type));
    word data = 4 << (type >> 16 & 15), code = 4 << (type & 15);
    for (word line = (word)start & -data; line < (word)end; line += data)
        __asm__ volatile("dc cvau, %0" : : "r"(line) : "memory");
    __asm__ volatile("dsb ish" : : : "memory");
    for (word line = (word)start & -code; line < (word)end; line += code)
        __asm__ volatile("ic ivau, %0" : : "r"(line) : "memory");
    __asm__ volatile("dsb ish; isb" : : : "memory");
#elif defined __riscv && !defined __linux__
    __asm__ volatile(".4byte 0x100f" : : : "memory"); /* fence.i, whatever -march says */
#elif defined __riscv
    register word first __asm__("a0") = (word)start, last __asm__("a1") = (word)end;
    register word flags __asm__("a2") = 0, call __asm__("a7") = 259; /* riscv_flush_icache */
    __asm__ volatile("ecall" : "+r"(first) : "r"(last), "r"(flags), "r"(call) : "memory");
#endif
}
