#define CHECK(condition) if (!(condition)) return __LINE__

static int apply(int (*function)(int), int argument) { return function(argument); }

static int search(int limit, int rows) {
    __label__ found;
    int total = 0, table[rows][2];
    struct row { int cells[rows]; } row;
    int visit(int step) {
        void add(void) { total += table[rows - 1][1] = step; }
        add();
        if (total > limit) goto found;
        return sizeof table + sizeof(struct row);
    }
    row.cells[rows - 1] = apply(visit, 1);
    for (int step = 2;; step++) visit(step);
found:
    return total * 1000 + table[rows - 1][1] * 100 + row.cells[rows - 1];
}

int main(void) {
    CHECK(search(7, 3) == 10436);
    return 0;
}
