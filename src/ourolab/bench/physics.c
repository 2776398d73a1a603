/* Drops boxes and balls into a bin, with Chipmunk's rigid-body solver. */
#include <stdio.h>

#include "chipmunk/chipmunk.h"

enum { COUNT = 900 };

int main(void) {
  static cpBody *bodies[COUNT];
  const cpVect bin[] = {{-300, 900}, {-200, 0}, {200, 0}, {300, 900}};
  cpSpace *space = cpSpaceNew();
  cpSpaceSetGravity(space, cpv(0, -200));
  for (int i = 0; i < 3; i++)
    cpSpaceAddShape(space, cpSegmentShapeNew(cpSpaceGetStaticBody(space), bin[i], bin[i + 1], 5));
  for (int i = 0; i < COUNT; i++) {
    cpBody *body = bodies[i] = cpSpaceAddBody(space, cpBodyNew(1, cpMomentForBox(1, 10, 10)));
    cpBodySetPosition(body, cpv(i % 25 * 14 - 170 + i / 25 % 3, 20 + i / 25 * 14));
    cpShape *shape = i % 2 ? cpBoxShapeNew(body, 10, 10, 0) : cpCircleShapeNew(body, 6, cpvzero);
    cpShapeSetFriction(cpSpaceAddShape(space, shape), 0.6);
  }
  for (int step = 0; step < 900; step++) cpSpaceStep(space, 1.0 / 120);
  double height = 0;
  for (int i = 0; i < COUNT; i++) height += cpBodyGetPosition(bodies[i]).y;
  printf("%.6f\n", height / COUNT);
}
