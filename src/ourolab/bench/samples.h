/* Made-up sound and pictures for the codecs, and a hash of what they give. Integers alone make
   them, so that every compiler gives a codec the same. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned hash, seed = 1;

static inline void absorb(const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) hash = hash * 31 + ((const unsigned char *)bytes)[i];
}

static inline unsigned noise(int bits) { return (seed = seed * 1664525 + 1013904223) >> (32 - bits); }

static inline int triangle(unsigned time, unsigned period) {
  return abs((int)(time % period * 8000 / period) - 4000) - 2000;
}

/* Notes that change four times a second, over a hiss. */
static inline short sound(unsigned time, int channel) {
  unsigned note = 90 + time / 12000 * 37 % 150;
  return triangle(time, note) * 3 + triangle(time, note / 3 + channel) + (int)noise(9) - 256;
}

/* Rings and tiles, which drift from frame to frame. */
static inline unsigned char pixel(int x, int y, int channel, int frame) {
  x += 3 * frame, y += frame;
  return (x * x + y * y) / (900 + 500 * channel) + (x / 64 + y / 48) % 2 * (40 + noise(3));
}

static inline char *contents(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  char *text = malloc(*size);
  *size = fread(text, 1, *size, file);
  fclose(file);
  return text;
}
