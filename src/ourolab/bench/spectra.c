/* Filters sound by its spectrum, with Kiss FFT, in blocks of lengths that have different factors. */
#include "kiss_fftr.h"
#include "samples.h"

static const int lengths[] = {4096, 1920, 2250, 1792};
static float samples[4096];
static kiss_fft_cpx spectrum[2049];

int main(void) {
  for (size_t choice = 0; choice < sizeof lengths / sizeof *lengths; choice++) {
    int length = lengths[choice];
    kiss_fftr_cfg forth = kiss_fftr_alloc(length, 0, 0, 0), back = kiss_fftr_alloc(length, 1, 0, 0);
    for (int i = 0; i < length; i++) samples[i] = sound(i, 0);
    for (int time = 0; time < 3000; time++) {
      kiss_fftr(forth, samples, spectrum);
      for (int i = 0; i <= length / 2; i++) spectrum[i].r /= length, spectrum[i].i /= length;
      kiss_fftri(back, spectrum, samples);
    }
    absorb(samples, length * sizeof *samples);
    printf("%08x\n", hash);
  }
}
