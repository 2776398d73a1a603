/* A section's variables lie as they were defined, whatever was declared first. */
#define STEP __attribute__((used, section("steps"), no_reorder))
extern int fourth, third;
STEP int first = 1;
__asm__(".pushsection steps, \"aw\"; .long 2; .popsection");
#define SWAPPED(later, sooner) STEP int sooner; STEP int later = 4;
SWAPPED(fourth, third)
extern int __start_steps[];

int main(void) {
  int *steps = __start_steps;
  return steps[0] != 1 || steps[1] != 2 || steps[2] != 0 || steps[3] != 4;
}
