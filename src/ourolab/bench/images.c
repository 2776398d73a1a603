/* Paints a picture, and takes it through stb's JPEG and PNG encoders and back. */
#define STBI_NO_SIMD
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include "stb_image.h"
#include "stb_image_write.h"

enum { WIDTH = 2000, HEIGHT = 1500, SIZE = 3 * WIDTH * HEIGHT };
static unsigned char picture[SIZE], file[2 * SIZE];
static int length;

static void collect(void *context, void *data, int size) {
  memcpy(file + length, data, size);
  length += size;
}

static void decode(void) {
  int width, height, channels;
  unsigned char *pixels = stbi_load_from_memory(file, length, &width, &height, &channels, 3);
  unsigned hash = 0;
  for (int i = 0; i < SIZE; i++) hash = hash * 31 + pixels[i];
  printf("%d bytes, %08x\n", length, hash);
  free(pixels);
  length = 0;
}

int main(void) {
  unsigned noise = 1;
  for (int i = 0; i < SIZE; i++) {
    int x = i / 3 % WIDTH, y = i / 3 / WIDTH;
    noise = noise * 1664525 + 1013904223;
    picture[i] = (x * x + y * y) / (900 + 500 * (i % 3)) + (x / 64 + y / 48) % 2 * (noise >> 29);
  }
  for (int quality = 95; quality > 30; quality -= 20) {
    stbi_write_jpg_to_func(collect, 0, WIDTH, HEIGHT, 3, picture, quality);
    decode();
  }
  stbi_write_png_to_func(collect, 0, WIDTH, HEIGHT, 3, picture, 3 * WIDTH);
  decode();
}
