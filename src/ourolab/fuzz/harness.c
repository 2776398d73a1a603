/* What generated functions may call, and the drivers that try each of them and print a hash.
   probes.py stands for the drivers in the interpreter, and must keep the same promises. */
typedef unsigned long long u64;
typedef long long i64;
typedef u64 function(void *p, void *q, void *r, u64 x, u64 y);
#define NOIPA __attribute__((noipa))
#define NOINLINE __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))
#define PAGE 4096

int printf(const char *, ...), fflush(void *), mprotect(void *, __SIZE_TYPE__, int);
void *mmap(void *, __SIZE_TYPE__, int, int, int, long);
void *memcpy(void *, const void *, __SIZE_TYPE__), *memmove(void *, const void *, __SIZE_TYPE__);
void *memset(void *, int, __SIZE_TYPE__);
int memcmp(const void *, const void *, __SIZE_TYPE__);
int *__errno_location(void) __attribute__((const));
#define errno (*__errno_location())
#if __FLT_EVAL_METHOD__ == 2 && !defined __ourocc__
/* glibc's leaves its result unrounded, and GCC does not round it even at a cast. */
#define __builtin_sqrtf(x) ({ volatile float root = __builtin_sqrtf(x); root; })
#endif

static u64 hash, state;
static unsigned char *page; /* with a guard page on either side */

NOIPA u64 mix(u64 value) {
    hash = (hash ^ value ^ value >> 29) * 0x100000001b3;
    return value ^ value >> 7;
}

NOIPA void mix_bytes(const void *bytes, int size) {
    u64 word;
    for (; size >= 8; size -= 8, bytes += 8) memcpy(&word, bytes, 8), mix(word);
    while (size--) mix(*(const unsigned char *)bytes++);
}

/* Every NaN is the same to this, since machines and compilers differ on their signs. */
NOIPA u64 real_bits(long double value) {
    double parts[2] = {value, value - (double)value};
    u64 bits[2];
    memcpy(bits, parts, sizeof bits);
    return value != value ? 1 : bits[0] + (parts[1] == parts[1] ? 3 * bits[1] : 0);
}

NOIPA u64 hide(u64 value) { return value; }
NOIPA int differ(const void *a, const void *b, int size) { return memcmp(a, b, size) != 0; }

static u64 draw(void) {
    state = state * 6364136223846793005 + 1442695040888963407;
    u64 bits = state ^ state >> 32, edge = 1ull << (bits >> 8 & 7) * 8 << 7;
    return bits % 4 == 0 ? bits >> 60 : bits % 4 == 1 ? (edge << (bits >> 4 & 1)) - (bits >> 62) : bits;
}

static void begin(void) {
    if (!page) {
        page = (unsigned char *)mmap(0, 3 * PAGE, 0, 0x22, -1, 0) + PAGE;
        mprotect(page, PAGE, 3);
    }
    hash = 0, state = 1;
}

static void end(const char *name) { printf("%s %llx\n", name, hash), fflush(0); }

/* Elements of `size` bytes; a negative size is for floats. */
static void fill(void *to, int count, int size) {
    for (int i = 0; i < count; i++)
        if (size == -4) ((float *)to)[i] = (signed char)draw() / 4.f;
        else if (size == -8) ((double *)to)[i] = (signed char)draw() / 4.;
        else memcpy(to + i * size, &(u64){draw()}, size);
}

/* p and q are the same 128 bytes, and r is 16 further on. They end at a guard page. */
NOIPA void try_plain(const char *name, function *f) {
    begin();
    unsigned char *area = page + PAGE - 128;
    for (int trial = 0; trial < 12; trial++) {
        u64 x = draw(), y = draw();
        fill(area, 16, 8);
        mix(f(area, area, area + 16, x, y));
        mix_bytes(area, 128);
    }
    end(name);
}

/* p and q point into one array, and may overlap. r has just x elements, beside a guard page. */
NOIPA void try_loop(const char *name, function *f, int size, int r_size) {
    static const signed char lengths[] = {0, 1, 2, 3, 4, 5, 8, 15, 16, 17, 31, 35};
    static const signed char leads[] = {0, 1, -1, 44, 3, -4, 15, -17, 2, 16, 7};
    int step = size < 0 ? -size : size, r_step = r_size < 0 ? -r_size : r_size;
    begin();
    unsigned char *area = page + 1024;
    fill(area, 144, size);
    for (int trial = 0; trial < 36; trial++) {
        int n = lengths[trial % 12];
        unsigned char *r = trial / 12 % 2 ? page : page + PAGE - n * r_step;
        fill(r, n, r_size), fill(area + 18 * step, n + 4, size);
        mix(f(area + 20 * step, area + (20 + leads[trial % 11]) * step, r, n, draw()));
        mix_bytes(area, 144 * step), mix_bytes(r, n * r_step);
    }
    end(name);
}

/* As try_loop, but each array has `spread` elements for each of up to 127 trips. */
NOIPA void try_arrays(const char *name, function *f, int size, int r_size, int spread) {
    static const signed char lengths[] = {0, 1, 3, 4, 7, 8, 16, 17, 33, 64, 70, 127};
    static const short leads[] = {530, 0, 530, 1, -1, 530, 4, -16, 530, 33, 64};
    static u64 area[1100];
    int step = size < 0 ? -size : size, r_step = r_size < 0 ? -r_size : r_size;
    begin();
    for (int trial = 0; trial < 24; trial++) {
        int n = lengths[trial % 12], count = n * spread, lead = leads[trial % 11];
        unsigned char *p = (unsigned char *)area + 40 * step, *q = p + lead * step;
        unsigned char *r = trial / 12 ? page : page + PAGE - count * r_step;
        if (!trial) fill(area, 1100, size);
        fill(r, count, r_size), fill(p, count, size);
        mix(f(p, q, r, n, draw()));
        mix_bytes(area, 1100 * step), mix_bytes(r, count * r_step);
    }
    end(name);
}
