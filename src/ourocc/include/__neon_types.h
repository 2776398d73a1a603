/* NEON's types, and lists that apply a macro to each, for <arm_neon.h>.

   A list gives `family` these arguments:
     q      `q` for 16 bytes, and nothing for 8      s   the suffix of the intrinsics' names
     T, E   the vector, less `_t`, and its lane      U, S   the unsigned and signed vector alike
     A, B   the arrangement of lanes, and of bytes   L   the letter of its instructions: s, u or f
     Z      the modifier that names a lane's register
   A vector of one lane is worked on as the low half of two. */

typedef float float32_t;
typedef double float64_t;
typedef uint8_t poly8_t;
typedef uint16_t poly16_t;
typedef uint64_t poly64_t;
__extension__ typedef unsigned __int128 poly128_t;

#define __NEON_8(family, s, stem, L) \
  family(, s, stem##8x8, stem##8_t, uint8x8, int8x8, ".8b", ".8b", L, "b") \
  family(q, s, stem##8x16, stem##8_t, uint8x16, int8x16, ".16b", ".16b", L, "b")
#define __NEON_16(family, s, stem, L) \
  family(, s, stem##16x4, stem##16_t, uint16x4, int16x4, ".4h", ".8b", L, "h") \
  family(q, s, stem##16x8, stem##16_t, uint16x8, int16x8, ".8h", ".16b", L, "h")
#define __NEON_32X4(family, s, stem, L) \
  family(q, s, stem##32x4, stem##32_t, uint32x4, int32x4, ".4s", ".16b", L, "s")
#define __NEON_32(family, s, stem, L) \
  family(, s, stem##32x2, stem##32_t, uint32x2, int32x2, ".2s", ".8b", L, "s") \
  __NEON_32X4(family, s, stem, L)
#define __NEON_64X2(family, s, stem, L) \
  family(q, s, stem##64x2, stem##64_t, uint64x2, int64x2, ".2d", ".16b", L, "d")
#define __NEON_64(family, s, stem, L) \
  family(, s, stem##64x1, stem##64_t, uint64x1, int64x1, ".2d", ".8b", L, "d") \
  __NEON_64X2(family, s, stem, L)

#define __NEON_BYTES(family) \
  __NEON_8(family, _s8, int, "s") __NEON_8(family, _u8, uint, "u") __NEON_8(family, _p8, poly, "p")
#define __NEON_SHORTS(family) __NEON_16(family, _s16, int, "s") __NEON_16(family, _u16, uint, "u")
#define __NEON_WORDS(family) __NEON_32(family, _s32, int, "s") __NEON_32(family, _u32, uint, "u")
#define __NEON_SMALL_INTEGERS(family) \
  __NEON_8(family, _s8, int, "s") __NEON_8(family, _u8, uint, "u") __NEON_SHORTS(family) __NEON_WORDS(family)
#define __NEON_INTEGERS(family) \
  __NEON_SMALL_INTEGERS(family) __NEON_64(family, _s64, int, "s") __NEON_64(family, _u64, uint, "u")
#define __NEON_SIGNED(family) \
  __NEON_8(family, _s8, int, "s") __NEON_16(family, _s16, int, "s") \
  __NEON_32(family, _s32, int, "s") __NEON_64(family, _s64, int, "s")
#define __NEON_FLOATS(family) __NEON_32(family, _f32, float, "f") __NEON_64X2(family, _f64, float, "f")
#define __NEON_SMALL(family) \
  __NEON_BYTES(family) __NEON_SHORTS(family) __NEON_16(family, _p16, poly, "p") \
  __NEON_WORDS(family) __NEON_32(family, _f32, float, "f")
#define __NEON_LARGE(family, widths) \
  widths(family, _s64, int, "s") widths(family, _u64, uint, "u") \
  widths(family, _p64, poly, "p") widths(family, _f64, float, "f")
#define __NEON_MANY_LANES(family) __NEON_SMALL(family) __NEON_LARGE(family, __NEON_64X2)
#define __NEON_ALL(family) __NEON_SMALL(family) __NEON_LARGE(family, __NEON_64)

#define __NEON_TYPE(q, s, T, E, U, S, A, B, L, Z) \
  typedef E T##_t __VECTOR(sizeof #q * 8); \
  typedef struct T##x2_t { T##_t val[2]; } T##x2_t; \
  typedef struct T##x3_t { T##_t val[3]; } T##x3_t; \
  typedef struct T##x4_t { T##_t val[4]; } T##x4_t;
__NEON_ALL(__NEON_TYPE)

/* Each kind of lane: its suffix, its vectors of 8 and 16 bytes, its type, and their number. */
#define __NEON_LANES(family) \
  family(_s8, int8x8, int8x16, int8_t, 16) family(_u8, uint8x8, uint8x16, uint8_t, 16) \
  family(_s16, int16x4, int16x8, int16_t, 8) family(_u16, uint16x4, uint16x8, uint16_t, 8) \
  family(_s32, int32x2, int32x4, int32_t, 4) family(_u32, uint32x2, uint32x4, uint32_t, 4) \
  family(_s64, int64x1, int64x2, int64_t, 2) family(_u64, uint64x1, uint64x2, uint64_t, 2) \
  family(_p8, poly8x8, poly8x16, poly8_t, 16) family(_p16, poly16x4, poly16x8, poly16_t, 8) \
  family(_p64, poly64x1, poly64x2, poly64_t, 2) \
  family(_f32, float32x2, float32x4, float32_t, 4) family(_f64, float64x1, float64x2, float64_t, 2)

/* Each integer lane that has one twice as wide. `s`, `D` (8 bytes), `Q` (16), `E`, `A` and `H`
   (the arrangements of D and Q) are the narrow lane's; `w`, `W` (16), `V` (8), `F` and `X`
   are the wide one's. */
#define __NEON_LONG_SIGNED(family) \
  family(_s16, int16x4, int16x8, int16_t, ".4h", ".8h", _s32, int32x4, int32x2, int32_t, ".4s", "s") \
  family(_s32, int32x2, int32x4, int32_t, ".2s", ".4s", _s64, int64x2, int64x1, int64_t, ".2d", "s")
#define __NEON_LONG(family) \
  __NEON_LONG_SIGNED(family) \
  family(_u16, uint16x4, uint16x8, uint16_t, ".4h", ".8h", _u32, uint32x4, uint32x2, uint32_t, ".4s", "u") \
  family(_u32, uint32x2, uint32x4, uint32_t, ".2s", ".4s", _u64, uint64x2, uint64x1, uint64_t, ".2d", "u")
#define __NEON_WIDENING(family) \
  family(_s8, int8x8, int8x16, int8_t, ".8b", ".16b", _s16, int16x8, int16x4, int16_t, ".8h", "s") \
  family(_u8, uint8x8, uint8x16, uint8_t, ".8b", ".16b", _u16, uint16x8, uint16x4, uint16_t, ".8h", "u") \
  __NEON_LONG(family)
