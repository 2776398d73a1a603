/* What __builtin_cpu_is and __builtin_cpu_supports read. The layout is that of GCC's runtime, so
 * that either compiler's objects link with either. tree/processor_names.py names the bits. */

#if defined __x86_64__ || defined __i386__
#include <cpuid.h>

struct {
    unsigned vendor, type, subtype, features;
} __cpu_model;
unsigned __cpu_features2[3];

/* The words of cpuid's answers, and the registers that the system must save. */
enum { C1, D1, B7, C7, D7, A71, A13, B20, B25, EXTRA_C, EXTRA_D, EXTRA_B8, WORDS };
enum { YMM = 0x6, ZMM = 0xe6, TILES = 0x60000 };

static const struct {
    unsigned char number, word, bit;
    unsigned state;
} features[] = {
    {0, D1, 15}, {1, D1, 23}, {2, C1, 23}, {3, D1, 25}, {4, D1, 26}, {5, C1, 0}, {6, C1, 9},
    {7, C1, 19}, {8, C1, 20}, {9, C1, 28, YMM}, {10, B7, 5, YMM}, {11, EXTRA_C, 6},
    {12, EXTRA_C, 16, YMM}, {13, EXTRA_C, 11, YMM}, {14, C1, 12, YMM}, {15, B7, 16, ZMM},
    {16, B7, 3}, {17, B7, 8}, {18, C1, 25}, {19, C1, 1}, {20, B7, 31, ZMM}, {21, B7, 30, ZMM},
    {22, B7, 17, ZMM}, {23, B7, 28, ZMM}, {24, B7, 27, ZMM}, {25, B7, 26, ZMM}, {26, C7, 1, ZMM},
    {27, B7, 21, ZMM}, {28, D7, 2, ZMM}, {29, D7, 3, ZMM}, {30, C7, 14, ZMM}, {31, C7, 6, ZMM},
    {32, C7, 8}, {33, C7, 10, YMM}, {34, C7, 11, ZMM}, {35, C7, 12, ZMM}, {36, A71, 5, ZMM},
    {37, D7, 8, ZMM}, {38, EXTRA_D, 31}, {39, EXTRA_D, 30}, {40, B7, 19}, {41, EXTRA_C, 5},
    {42, C7, 25}, {43, B7, 23}, {44, B7, 24}, {45, EXTRA_B8, 0}, {46, C1, 13}, {47, D1, 8},
    {48, C7, 29}, {49, C1, 29, YMM}, {50, B7, 0}, {51, D1, 24}, {52, B7, 4}, {53, D7, 20},
    {54, EXTRA_C, 0}, {55, EXTRA_D, 29}, {56, EXTRA_C, 15}, {57, EXTRA_C, 5}, {58, C1, 22},
    {59, C7, 28}, {60, C7, 27}, {61, EXTRA_C, 29}, {62, C1, 27}, {63, D7, 18}, {64, C7, 4},
    {65, C7, 0}, {66, EXTRA_C, 8}, {67, B20, 4}, {68, C7, 22}, {69, C1, 30}, {70, B7, 18},
    {71, B7, 11}, {72, D7, 14}, {73, B7, 2}, {74, B7, 29}, {75, C7, 7}, {76, EXTRA_C, 21},
    {77, D7, 16}, {78, C7, 9, YMM}, {79, C7, 5}, {80, EXTRA_B8, 9}, {81, C1, 26}, {82, A13, 1},
    {83, A13, 0}, {84, A13, 3}, {85, D7, 24, TILES}, {86, D7, 25, TILES}, {87, D7, 22, TILES},
    {88, D7, 5}, {89, A71, 22}, {90, B25, 0}, {91, B25, 0}, {92, B25, 2}, {93, A71, 4, YMM},
    {94, D7, 23, ZMM},
};

/* x86-64 and its levels 2 to 4: the features that each adds, up to a 0. */
enum { FIRST_LEVEL = 95 };
static const unsigned char levels[4][8] = {
    {55, 4}, {46, 54, 2, 8}, {10, 16, 17, 49, 14, 57, 58}, {21, 23, 22, 20},
};

static unsigned *word_of(int number)
{
    return number < 32 ? &__cpu_model.features : &__cpu_features2[number / 32 - 1];
}

/* It runs before the program's own constructors; an ifunc resolver must call it itself. */
__attribute__((constructor(101))) int __cpu_indicator_init(void)
{
    unsigned words[WORDS] = {0}, a, b, c, d, saved = 0;
    if (__cpu_model.vendor || !__get_cpuid(0, &a, &b, &c, &d))
        return 0;
    unsigned vendor = b == signature_INTEL_ebx ? 1 : b == signature_AMD_ebx ? 2 : 3;
    __get_cpuid(1, &a, &b, &words[C1], &words[D1]);
    if (__get_cpuid_count(7, 0, &a, &words[B7], &words[C7], &words[D7]) && a >= 1)
        __get_cpuid_count(7, 1, &words[A71], &b, &c, &d);
    __get_cpuid_count(13, 1, &words[A13], &b, &c, &d);
    __get_cpuid_count(20, 0, &a, &words[B20], &c, &d);
    __get_cpuid(25, &a, &words[B25], &c, &d);
    __get_cpuid(0x80000008, &a, &words[EXTRA_B8], &c, &d);
    __get_cpuid(0x80000001, &a, &b, &words[EXTRA_C], &words[EXTRA_D]);
    if (words[C1] & bit_OSXSAVE)
        __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    for (unsigned i = 0; i < sizeof features / sizeof *features; i++)
        if (words[features[i].word] >> features[i].bit & 1 && !(features[i].state & ~saved))
            *word_of(features[i].number) |= 1u << features[i].number % 32;
    for (int level = 0, has_all = 1; level < 4; level++) {
        for (const unsigned char *needed = levels[level]; *needed; needed++)
            has_all &= *word_of(*needed) >> *needed % 32;
        *word_of(FIRST_LEVEL + level) |= (unsigned)has_all << (FIRST_LEVEL + level) % 32;
    }
    __cpu_model.vendor = vendor;
    return 0;
}
#endif
