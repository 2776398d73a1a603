/* Encodes sound with Vorbis. */
#include "samples.h"
#include "vorbis/vorbisenc.h"

enum { RATE = 44100, CHUNK = 1024, SECONDS = 30 };

int main(void) {
  vorbis_info info;
  vorbis_dsp_state state;
  vorbis_block block;
  ogg_packet packet;
  vorbis_info_init(&info);
  vorbis_encode_init_vbr(&info, 2, RATE, 0.5f);
  vorbis_analysis_init(&state, &info), vorbis_block_init(&state, &block);
  for (int start = 0; start < SECONDS * RATE; start += CHUNK) {
    float **channels = vorbis_analysis_buffer(&state, CHUNK);
    for (int i = 0; i < 2 * CHUNK; i++) channels[i % 2][i / 2] = sound(start + i / 2, i % 2) / 32768.f;
    vorbis_analysis_wrote(&state, CHUNK);
    while (vorbis_analysis_blockout(&state, &block) == 1) {
      vorbis_analysis(&block, NULL), vorbis_bitrate_addblock(&block);
      while (vorbis_bitrate_flushpacket(&state, &packet)) absorb(packet.packet, packet.bytes);
    }
  }
  printf("%08x\n", hash);
}
