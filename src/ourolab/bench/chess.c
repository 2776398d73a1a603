/* Has Fairy-Max play the first moves of a game against itself, at a fixed depth. */
#define main play
#include "fairymax.c"
#undef main

static char commands[] = "new\nsd 6\ntime 100000000\ngo\ngo\ngo\ngo\ngo\ngo\nquit\n";

int main(int count, char **arguments) {
  stdin = fmemopen(commands, sizeof commands - 1, "r");
  play(count, arguments);
}
