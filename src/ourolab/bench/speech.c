/* Takes sound through Opus and back: as music, then as speech. */
#include "opus.h"
#include "samples.h"

enum { RATE = 48000, FRAME = 960 };

static void round_trip(int application, int bits_a_second, int seconds) {
  OpusEncoder *encoder = opus_encoder_create(RATE, 2, application, NULL);
  OpusDecoder *decoder = opus_decoder_create(RATE, 2, NULL);
  opus_encoder_ctl(encoder, OPUS_SET_BITRATE(bits_a_second));
  short samples[2 * FRAME];
  unsigned char packet[1500];
  for (int start = 0; start < seconds * RATE; start += FRAME) {
    for (int i = 0; i < 2 * FRAME; i++) samples[i] = sound(start + i / 2, i % 2);
    int length = opus_encode(encoder, samples, FRAME, packet, sizeof packet);
    absorb(samples, 4 * opus_decode(decoder, packet, length, samples, FRAME, 0));
  }
  printf("%08x\n", hash);
}

int main(void) {
  round_trip(OPUS_APPLICATION_AUDIO, 96000, 20);
  round_trip(OPUS_APPLICATION_VOIP, 16000, 10);
}
