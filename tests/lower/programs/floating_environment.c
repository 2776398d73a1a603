// -frounding-math
#include <fenv.h>

int main(void) {
    fesetround(FE_UPWARD);
    double above = 1.0 / 3.0;
    float narrowed = 0.1 / 7, whole = 16777217;
    fesetround(FE_DOWNWARD);
    return !(above > 1.0 / 3.0 && narrowed > (float)(0.1 / 7) && whole > 16777216);
}
