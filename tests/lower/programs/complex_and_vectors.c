#define CHECK(condition) if (!(condition)) return __LINE__
#define VECTOR(type, size) __attribute__((vector_size(size))) type

int main(void) {
    volatile double infinity = __builtin_inf(), zero = 0;
    _Complex double z = __builtin_complex(infinity, infinity);
    CHECK(__builtin_isinf(__real__ (z * (1 + 0i))));
    CHECK(__builtin_signbit(__imag__ (1.0 + __builtin_complex(zero, -zero))));
    _Complex int whole = 3 + 4i;
    whole *= ~whole;
    static _Complex float quotient = (4 + 2.0i) / (1 + 1.0i);
    CHECK(whole == 25 && quotient == 3 - 1.0i && !(_Bool)(whole - 25));

    VECTOR(int, 16) a = {1, 2, 3, 4}, order = {7, 0, 5, 2};
    VECTOR(int, 16) picked = __builtin_shuffle(a, a * 10, order);
    CHECK(picked[0] == 40 && picked[3] == 3 && (a > 2)[2] == -1 && (1 << a)[3] == 16);
    for (int lane = 0; lane < 4; lane++) a[lane] += lane;
    VECTOR(double, 32) wide = __builtin_convertvector(a, VECTOR(double, 32)) / 2;
    CHECK(wide[3] == 3.5 && (wide == 0.5)[0] == -1);
    VECTOR(short, 8) narrow = (VECTOR(short, 8))0x0004000300020001;
    CHECK((long long)__builtin_shufflevector(narrow, -narrow, 3, 2, 1, 4) == -0xfffdfffcfffc);
    return 0;
}
