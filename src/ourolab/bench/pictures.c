/* Takes a picture through WebP and back, with loss and without. */
#include "samples.h"
#include "src/webp/decode.h"
#include "src/webp/encode.h"

enum { WIDTH = 1200, HEIGHT = 800 };
static unsigned char picture[3 * WIDTH * HEIGHT];

static void decode(const uint8_t *file, size_t size) {
  int width, height;
  for (int time = 0; time < 4; time++) WebPFree(WebPDecodeRGBA(file, size, &width, &height));
  absorb(WebPDecodeRGB(file, size, &width, &height), 3 * width * height);
  printf("%zu bytes, %08x\n", size, hash);
}

int main(void) {
  uint8_t *file;
  for (int i = 0; i < 3 * WIDTH * HEIGHT; i++) picture[i] = pixel(i / 3 % WIDTH, i / 3 / WIDTH, i % 3, 0);
  size_t size = WebPEncodeRGB(picture, WIDTH, HEIGHT, 3 * WIDTH, 80, &file);
  decode(file, size);
  size = WebPEncodeLosslessRGB(picture, WIDTH / 2, HEIGHT / 2, 3 * WIDTH, &file);
  decode(file, size);
}
