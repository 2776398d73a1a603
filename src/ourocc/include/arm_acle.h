/* The checksum intrinsics of AArch64. */
#ifndef _ARM_ACLE_H_INCLUDED
#define _ARM_ACLE_H_INCLUDED

#ifndef __aarch64__
#error "arm_acle.h is only for AArch64"
#endif

#include <stdint.h>
#include <__intrinsics.h>

/* The assembler refuses these unless `-march` allows them. */
#define __CRC(name, instruction, type, width) \
  __INTRINSIC uint32_t name(uint32_t __sum, type __a) { \
    __asm__(instruction " %w0, %w0, %" width "1" : "+r"(__sum) : "r"(__a)); \
    return __sum; \
  }
__CRC(__crc32b, "crc32b", uint8_t, "w") __CRC(__crc32cb, "crc32cb", uint8_t, "w")
__CRC(__crc32h, "crc32h", uint16_t, "w") __CRC(__crc32ch, "crc32ch", uint16_t, "w")
__CRC(__crc32w, "crc32w", uint32_t, "w") __CRC(__crc32cw, "crc32cw", uint32_t, "w")
__CRC(__crc32d, "crc32x", uint64_t, "x") __CRC(__crc32cd, "crc32cx", uint64_t, "x")

#endif
