/* Powers, products, quotients and digits of big numbers, with LibTomMath. */
#include "samples.h"
#include "tommath.h"

static char digits[200000];

static void draw(mp_int *number, int words) {
  mp_set(number, 1);
  while (words--) mp_mul_2d(number, 24, number), mp_add_d(number, noise(24) | 1, number);
}

static void show(const mp_int *number) {
  mp_to_radix(number, digits, sizeof digits, NULL, 10);
  absorb(digits, strlen(digits));
  printf("%08x\n", hash);
}

int main(void) {
  mp_int a, b, c, d;
  mp_init_multi(&a, &b, &c, &d, NULL);
  draw(&a, 85), draw(&b, 85), draw(&c, 86);
  for (int time = 0; time < 40; time++) mp_exptmod(&a, &b, &c, &a);
  show(&a);
  for (int time = 0; time < 30; time++) draw(&a, 170), draw(&b, 170), mp_gcd(&a, &b, &d);
  show(&d);
  draw(&a, 4000), draw(&b, 1500);
  for (int time = 0; time < 50; time++) mp_mul(&a, &b, &c), mp_div(&c, &a, &b, &d), mp_sqr(&a, &c);
  show(&b);
  mp_sqrt(&a, &d);
  show(&d);
}
