/* A vector keeps the native order in a big-endian struct, whole or by the lane. */
#define CHECK(condition) if (!(condition)) return __LINE__

typedef int Pair __attribute__((vector_size(8)));
typedef int Quad __attribute__((vector_size(16)));

struct __attribute__((scalar_storage_order("big-endian"))) Packet {
    Pair pair;
    Quad quads[2];
} braced = {{1, 2}, {{3, 4}}}, elided = {1, 2, 3, 4};

int main(void) {
    CHECK(braced.pair[1] == 2 && braced.quads[0][1] == 4);
    CHECK((elided.pair + 1)[1] == 3 && (elided.quads[0] + 1)[1] == 5);
    braced.pair += 5;
    braced.quads[1][2] = 9;
    CHECK(braced.pair[0] == 6 && (braced.quads[1] * 2)[2] == 18);
    return 0;
}
