/* Each construct and clause, checked by what any schedule must give. */
#include <assert.h>
#include <limits.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

#define N 1000
#define TEAM num_threads(4)
static int own = 1;
#pragma omp threadprivate(own)

static void loops(int n)
{
    int i, j = 7, last = 0, grid[9][n];
    long sum = 0;
    double most = -5, values[N];
    signed char least = 100;
#pragma omp parallel for TEAM reduction(+ : sum) reduction(max : most) reduction(min : least)
    for (i = 0; i < N; i++)
        values[i] = -i - 1, sum += i, most = values[i] > most ? values[i] : most,
        least = i % 50 + 3 < least ? i % 50 + 3 : least;
    assert(sum == N * (N - 1) / 2 && most == -1 && least == 3);
#pragma omp parallel for TEAM collapse(3 - 1) schedule(monotonic : dynamic, 4) \
    firstprivate(j) lastprivate(last, i)
    for (i = 8; i >= 0; i -= 1) {
        for (unsigned k = 0; n > k; ++k)
            grid[i][k] = last = i * n + k + j;
    }
    for (j = 0; j < 9 * n; j++)
        assert(grid[j / n][j % n] == j + 7);
    assert(last == n + 6 && i == -1);
#pragma omp parallel for TEAM schedule(guided) reduction(- : sum)
    for (double *p = values + N - 1; p > values; p = p - 3) {
        if (*p < -10)
            continue;
        sum -= 1;
    }
    assert(sum == N * (N - 1) / 2 - 3);
    sum = 0;
#pragma omp parallel for simd TEAM schedule(runtime) reduction(+ : sum) safelen(8)
    for (j = INT_MIN; j <= INT_MAX - (1 << 30); j += 1 << 30)
        sum++;
    assert(sum == 3 && j == 1 << 30);
#pragma omp parallel for TEAM ordered schedule(static, 1)
    for (i = 0; i != 20; i++) {
#pragma omp ordered
        assert(sum++ == i + 3);
    }
#pragma omp parallel for
    for (i = 5; i < 5; i++)
        assert(0);
}

static void orphan(int *seen)
{
#pragma omp for nowait
    for (int i = 0; i < 8; i++)
        seen[i] = omp_get_thread_num();
}

static void teams(void)
{
    int count = 0, guarded = 0, once = 0, seen[8], first[2] = {3, 4}, hidden = 9, final = 0;
    float share = 0;
    own = 5;
#pragma omp parallel TEAM default(none) copyin(own) firstprivate(first) private(hidden) \
    shared(count, guarded, once, seen, share, final)
    {
        int ticket, id = omp_get_thread_num();
        assert(own == 5 && first[1]++ == 4 && !strcmp(__func__, "teams"));
        own = id;
        orphan(seen);
#pragma omp atomic capture
        ticket = count++;
#pragma omp atomic
        share = share + 0.25f * 2;
#pragma omp critical(guard)
        guarded += ticket;
#pragma omp master
        once++;
#pragma omp barrier
#pragma omp single copyprivate(hidden)
        hidden = once++;
        assert(hidden == 1 && own == id);
#pragma omp sections lastprivate(final) reduction(| : once)
        {
            final = 1, once |= 8;
#pragma omp section
            final = 2, once |= 16;
        }
#pragma omp atomic
        count += 10;
    }
    assert(count == 44 && guarded == 6 && once == 26 && share == 2 && final == 2);
    assert(hidden == 9 && first[1] == 4 && seen[1] == 0 && seen[7] == 3);
#pragma omp parallel if (count < 0)
    assert(omp_get_num_threads() == 1);
}

static int fibonacci(int n)
{
    int a, b;
    if (n < 2)
        return n;
#pragma omp task shared(a) final(n < 8)
    a = fibonacci(n - 1);
#pragma omp task shared(b) untied
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

static void tasks(void)
{
    int squares[8], chain[2] = {0}, result;
#pragma omp parallel TEAM
#pragma omp single
    {
        result = fibonacci(15);
        for (int i = 0; i < 8; i++)
#pragma omp task
        {
            int pair[] = {i, i};
#pragma omp task /* which outlives its parent */
            usleep(1000), squares[i] = pair[0] * pair[1];
        }
#pragma omp taskgroup
        {
#pragma omp task depend(out : chain[0 : 2])
            usleep(2000), chain[0] = 1;
#pragma omp task depend(in : chain[:2])
            chain[1] = chain[0] + 1;
        }
        assert(chain[1] == 2);
    }
    assert(result == 610);
    for (int i = 0; i < 8; i++)
        assert(squares[i] == i * i);
}

static void own_variables(void)
{
    static char visits[8][N];
    struct { int bits : 5; } field = {9};
    int i, j, copied, last = 0; /* the first three are read only through their copies */
#pragma omp parallel for TEAM private(copied)
    for (i = 0; i < 8; i++) {
        copied = i;
#pragma omp simd
        for (j = 0; j < N; j++)
            if (++visits[copied][j] && j == N / 2)
                usleep(1000);
    }
#pragma omp parallel for TEAM
    for (register int k = 0; k < 8 * N; k++)
        assert(visits[k / N][k % N] == 1);
    int k;
#pragma omp simd lastprivate(last)
    for (k = 0; k < 3; k++)
        last = k;
    assert(k == 3 && last == 2);
#pragma omp atomic write
    last = field.bits;
    assert(last == 9);
}

int main(void)
{
    own_variables();
    loops(5);
    teams();
    tasks();
}
