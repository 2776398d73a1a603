/* What all the headers of intrinsics share. */
#ifndef __INTRINSICS_H
#define __INTRINSICS_H

#define __VECTOR(bytes) __attribute__((__vector_size__(bytes)))
#define __INTRINSIC extern __inline __attribute__((__gnu_inline__, __always_inline__))

/* The intrinsics between these two need `extension`, whatever pragma is in force around them. */
#define __PRAGMA(text) _Pragma(#text)
#define __NEEDING(extension) \
  _Pragma("GCC push_options") _Pragma("GCC reset_options") __PRAGMA(GCC target(extension))
#define __END_NEEDING _Pragma("GCC pop_options")

#endif
