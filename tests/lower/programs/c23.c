// -std=c23
#define CHECK(condition) if (!(condition)) return __LINE__
#define IS(value, type) _Generic((value), type: true, default: false)

constexpr int rows = 3;
constexpr struct point { int x, y; } origin = {.y = 7};
static_assert(rows * origin.y == 21);
int grid[rows][origin.y];

enum small : unsigned char { LOW, HIGH = 255 };
enum wide { NEAR = 1, FAR = 1LL << 40 };
static_assert(sizeof(enum small) == 1 && IS(HIGH, enum small) && IS(NEAR, enum wide));

struct pair { int a, b; };
struct pair { int a, b; };

[[nodiscard]] static int first(...) {
    __builtin_va_list list;
    __builtin_c23_va_start(list);
    return __builtin_va_arg(list, int);
}

static _BitInt(7) next(_BitInt(7) value, int) { return value + 1wb; }

int main() {
    auto half = 1 / 2.0f;
    static auto count = 0b1'0000ul;
    CHECK(IS(half, float) && IS(count, unsigned long) && count == 16);
    typeof_unqual(const int) changeable = {};
    CHECK(changeable++ == 0 && sizeof grid == 21 * sizeof(int));

    int *pointer = nullptr;
    typeof(nullptr) nothing = {};
    CHECK(pointer == nothing && !nothing && IS(true ? pointer : nullptr, int *));

    unsigned _BitInt(3) small = 7;
    CHECK(IS(small + small, unsigned _BitInt(3)) && small + small == 6 && ++small == 0);
    CHECK(next(5, 0) == 6 && (_BitInt(7))64 == -64 && IS(3wb, _BitInt(3)));
    unsigned _BitInt(100) large = -1;
    CHECK(large >> 99 == 1 && large + 1 == 0 && sizeof large == 16);

    int length = first(4, 5);
    int zeros[length] = {};
    CHECK(length == 4 && zeros[3] == 0 && IS(u8'a', unsigned char));
    for (int round = 0; round < 2; round++) CHECK(++*(static int[]){0} == round + 1);
    switch (length) {
    case 4: [[fallthrough]];
    case 5: [[maybe_unused]] int declared;
    default:
    }
}
