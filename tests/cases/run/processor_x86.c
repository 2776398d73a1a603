/* Code chosen at run time: target attributes and pragmas, cpuid, and 32-byte vectors. */
#include <cpuid.h>
#include <immintrin.h>
#include <stdarg.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : abort())

#pragma GCC push_options
#pragma GCC target("avx2")
#if !defined __AVX2__ || !defined __SSE4_2__
#error the pragma defines the macros of its extensions
#endif

struct wrapped { __m256i inner; };

__attribute__((noinline)) static __m256i sum(struct wrapped a, double x, __m256i b, ...) {
  va_list rest;
  va_start(rest, b);
  __m256i c = va_arg(rest, __m256i);
  va_end(rest);
  return _mm256_add_epi32(_mm256_add_epi32(a.inner, b), _mm256_add_epi32(c, _mm256_set1_epi32(x)));
}

/* More vectors than registers, kept across a call. */
static void wide(void) {
  int table[8] = {10, 11, 12, 13, 14, 15, 16, 17}, out[8];
  __m256i order = _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0), total = {0};
#define EACH(use) use(0) use(1) use(2) use(3) use(4) use(5) use(6) use(7) use(8) use(9) use(10) \
  use(11) use(12) use(13) use(14) use(15) use(16) use(17)
#define MAKE(n) __m256i v##n = _mm256_slli_epi32(order, n);
#define ADD(n) total = _mm256_xor_si256(total, v##n);
  EACH(MAKE)
  __m256i found = sum((struct wrapped){order}, 100, _mm256_i32gather_epi32(table, order, 4), order);
  EACH(ADD)
  _mm256_storeu_si256((__m256i *)out, found + total - total);
  for (int i = 0; i < 8; i++) CHECK(out[i] == 110 + 3 * (7 - i));
  CHECK(_mm256_extract_epi32(total, 6) == (1 << 18) - 1 && total[3] == (1 << 18) - 1);
}
#pragma GCC pop_options

#ifdef __AVX2__
#error and they end with it
#endif

__attribute__((target("sse4.2"))) static void strings(void) {
  __m128i text = _mm_loadu_si128((const __m128i *)"hello, wide world");
  __m128i set = _mm_setr_epi8('w', ',', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  CHECK(_mm_cmpistri(set, text, _SIDD_CMP_EQUAL_ANY) == 5 && _mm_cmpestri(set, 1, text, 16, 0) == 7);
  CHECK(_mm_crc32_u8(~0u, 'a') == ~0xc1d04330u);
}

#define FOLDER sys/
#define NAME types.h
#define SPACED < FOLDER NAME >
#include SPACED

int main(void) {
  unsigned a, b, c, d, kept = 5;
  __builtin_cpu_init();
  CHECK(__get_cpuid(0, &a, &b, &c, &d) && !__builtin_cpu_is("amd") == (b != signature_AMD_ebx));
  CHECK(__get_cpuid(1, &a, &b, &c, &d) && !__builtin_cpu_supports("sse4.2") == !(c & bit_SSE4_2));
  CHECK(__builtin_cpu_supports("x86-64") && __rdtsc() != 0);
  __asm__ volatile("xorl %%eax, %%eax; xorl %%edx, %%edx" : "+r"(kept) : : "0", "1");
  CHECK(kept == 5);
  if (__builtin_cpu_supports("sse4.2")) strings();
  if (__builtin_cpu_supports("avx2")) wide();
}
