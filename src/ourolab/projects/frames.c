/* Preloaded into Doom. It prints a hash of each frame, and saves frame SAVE_FRAME as frame.ppm.
   Time becomes a count of calls, so that every run draws the same frames, and nothing is shown. */
#include <SDL2/SDL.h>
#include <stdio.h>
#include <stdlib.h>

static void save(const SDL_Surface *screen) {
  FILE *file = fopen("frame.ppm", "wb");
  const Uint8 *pixels = screen->pixels;
  fprintf(file, "P6 %d %d 255\n", screen->w, screen->h);
  for (int i = 0; i < screen->w * screen->h; i++)
    fwrite(&screen->format->palette->colors[pixels[i]], 3, 1, file);
  fclose(file);
}

int SDL_LowerBlit(SDL_Surface *screen, SDL_Rect *from, SDL_Surface *window, SDL_Rect *to) {
  static int frames;
  const Uint8 *pixels = screen->pixels;
  unsigned hash = 0;
  for (int i = 0; i < screen->w * screen->h; i++)
    hash = hash * 33 + pixels[i];
  printf("frame %d %08x\n", ++frames, hash);
  if (getenv("SAVE_FRAME") && frames == atoi(getenv("SAVE_FRAME")))
    save(screen);
  return 0;
}

static Uint32 ticks;
Uint32 SDL_GetTicks(void) { return ++ticks; }
void SDL_Delay(Uint32 milliseconds) { ticks += milliseconds; }

int SDL_UpdateTexture(SDL_Texture *t, const SDL_Rect *r, const void *p, int pitch) { return 0; }
int SDL_RenderClear(SDL_Renderer *r) { return 0; }
int SDL_RenderCopy(SDL_Renderer *r, SDL_Texture *t, const SDL_Rect *a, const SDL_Rect *b) { return 0; }
void SDL_RenderPresent(SDL_Renderer *r) {}
