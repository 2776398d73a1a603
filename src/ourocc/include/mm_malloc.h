/* Aligned allocation, for vectors. */
#ifndef _MM_MALLOC_H_INCLUDED
#define _MM_MALLOC_H_INCLUDED

#include <stdlib.h>

extern int __mm_allocate(void **, size_t, size_t) __asm__("posix_memalign");

static __inline void *_mm_malloc(size_t __size, size_t __alignment) {
  void *__memory;
  if (__alignment == 1 || __alignment == 2 || __alignment == 4)
    __alignment = sizeof __memory;
  return __mm_allocate(&__memory, __alignment, __size) == 0 ? __memory : NULL;
}

static __inline void _mm_free(void *__memory) { free(__memory); }

#endif
