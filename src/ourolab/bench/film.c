/* Takes a moving picture through Theora and back. */
#include "samples.h"
#include "theora/theoradec.h"
#include "theora/theoraenc.h"

enum { WIDTH = 640, HEIGHT = 480, FRAMES = 24 };
static unsigned char planes[3][WIDTH * HEIGHT];

int main(void) {
  th_info info, seen;
  th_comment comment, heard;
  th_setup_info *setup = NULL;
  ogg_packet packet;
  th_info_init(&info), th_info_init(&seen), th_comment_init(&comment), th_comment_init(&heard);
  info.frame_width = info.pic_width = WIDTH, info.frame_height = info.pic_height = HEIGHT;
  info.fps_numerator = 25, info.fps_denominator = 1, info.quality = 40;
  th_enc_ctx *encoder = th_encode_alloc(&info);
  while (th_encode_flushheader(encoder, &comment, &packet) > 0)
    th_decode_headerin(&seen, &heard, &setup, &packet);
  th_dec_ctx *decoder = th_decode_alloc(&seen, setup);
  for (int frame = 0; frame < FRAMES; frame++) {
    th_ycbcr_buffer picture;
    for (int plane = 0; plane < 3; plane++) {
      int shift = plane > 0, width = WIDTH >> shift, height = HEIGHT >> shift;
      picture[plane] = (th_img_plane){width, height, width, planes[plane]};
      for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) planes[plane][y * width + x] = pixel(x << shift, y << shift, plane, frame);
    }
    th_encode_ycbcr_in(encoder, picture);
    th_encode_packetout(encoder, frame == FRAMES - 1, &packet);
    th_decode_packetin(decoder, &packet, NULL);
    th_decode_ycbcr_out(decoder, picture);
    absorb(packet.packet, packet.bytes), absorb(picture[0].data, WIDTH);
  }
  printf("%08x\n", hash);
}
