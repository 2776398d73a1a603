#include <assert.h>
#include <stdcountof.h>

static int calls, freed;
static int next(void) { return ++calls; }
static void done(int *unused) { freed++; }

static int choose(int n)
{
    if (int x = n & 1)
        return x;
    else if (__attribute__((cleanup(done))) int y = n / 2; y > 1)
        return x + y;
    else
        switch (auto int z = y + 7) {
        case 8:
            return z;
        }
    return -1;
}

static int search(void)
{
    int steps = 0;
rows:
    for (int i = 0; i < 9; i++)
    columns:
    also:
        while (1)
        kinds:
            switch (++steps % 3) {
            case 0: {
                __attribute__((cleanup(done))) int guard;
                if (i == 2)
                    break rows;
                continue rows;
            }
            default:
                for (;;)
                    if (steps & 1)
                        break kinds;
                    else
                        continue also;
                break columns;
            }
    return steps;
}

int main(void)
{
    int n = 3, fixed[5][n], varying[n][0];
    n++;
    assert(countof(fixed) == 5 && _Countof fixed[next()] == 3 && calls == 1);
    assert(countof(varying) == 3 && countof(char[n]) == 4);
    _Static_assert(countof(fixed) == 5 && 0o17 == 15, "");
    _Static_assert(_Generic(const int, int: 0, const int: 1), "");
    assert(choose(1) == 1 && freed == 0 && choose(6) == 3 && choose(2) == 8 && choose(0) == -1);
    assert(freed == 3 && search() == 9 && freed == 6);
}
