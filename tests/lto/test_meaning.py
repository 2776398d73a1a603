"""Code that moves between files keeps its meaning. Each program exits with 0."""

import pytest

ONE = "int one(void) { return 1; }"


def test_it_inlines_folds_and_drops_across_files(cross):
    again = cross.run(
        main="extern const int k; int twice(int); int main(void) { return twice(k) - 14; }",
        b="int add(int, int), spare[9]; int twice(int x) { return add(x, x); }",
        c="const int k = 7; int add(int a, int b) { return a + b; } void unused(void) {}",
    )
    assert "main" in again
    assert not cross.names() & {"twice", "add", "k", "unused", "spare"}


def test_statics_literals_and_thread_locals_stay_one_object(cross):
    counter = """
        static int count = %d; static __thread int own = 5;
        static __attribute__((noinline)) int step(void) { return count++ + own++; }
        int %s(void) { static int calls; return step() + 100 * calls++; }"""
    again = cross.run(
        main=counter % (10, "mine")
        + """
        int next(void); const void *text(void), *wide(void); extern __thread int shared;
        int (*volatile far_next)(void) = next;
        const void *(*volatile far_text)(void) = text, *(*volatile far_wide)(void) = wide;
        int main(void) {
            if (next() != 25 || far_next() != 127 || mine() != 15 || next() != 229) return 1;
            return text() != far_text() || wide() != far_wide() || shared != 2;
        }""",
        b=counter % (20, "next")
        + """
        __thread int shared;
        const void *text(void) { shared++; return "text"; }
        const void *wide(void) { return L"wide"; }""",
    )
    assert "main" in again


def test_every_name_of_a_replaced_function_follows_it(cross):
    again = cross.run(
        main="""
        int one(void);
        static int own(void) { return one() + 1; }
        int two(void) __attribute__((alias("own")));
        static void *choose(void) { return one() ? own : 0; }
        int chosen(void) __attribute__((ifunc("choose")));
        int (*volatile table[])(void) = {own, two};
        int main(void) { return one() + table[0]() + chosen() != 5 || table[1] != own; }""",
        b=ONE,
    )
    assert again == {"own", "choose", "main"} and "one" not in cross.names()


def test_labels_and_jump_tables_move_with_their_function(cross):
    again = cross.run(
        main="""
        int one(void); volatile int n;
        __attribute__((noinline)) int run(int at) {
            static void *const labels[] = {&&a, &&b}, *const *volatile through = labels;
            int sum = one();
            void *volatile same = &&b;
            if (same != through[1]) return 0;
            goto *through[at];
        a:  sum += 10;
        b:  switch (n) { case 0: n++; case 1: n *= 3; case 2: n ^= 5; case 3: n--; case 4: n++; }
            return sum;
        }
        int main(void) { return run(0) != 11 || run(1) != 1; }""",
        b=ONE,
    )
    assert again == {"run"} and "one" not in cross.names()


def test_a_jump_out_of_a_nested_function(project):
    main = """
        int one(void);
        int main(void) {
            __label__ out;
            __attribute__((noinline)) void leave(void) { if (one()) goto out; }
            int kept = one();
            leave();
            return 1;
        out: return kept - 1;
        }"""
    assert project.run(main=main, b=ONE) == {"main", "leave.1"}


@pytest.mark.parametrize(
    "definition, options",
    [
        ('int a; extern int b __attribute__((alias("a")));', []),
        ("int a;", ["-Wl,--defsym,b=a"]),
        ("int a, b = 9;", ["-Wl,--defsym,b=a"]),
        (
            'int a __attribute__((section("list"))); extern int b __asm__("__start_list");',
            [],
        ),
    ],
)
def test_two_names_for_one_variable(project, definition, options):
    objects = project.compile(
        main="""
        extern int a; int get(void);
        int main(void) { a = 1; int first = get(); a = 2; return first + get() != 3; }""",
        b=f"extern int b{definition.partition('extern int b')[2] if 'list' in definition else ';'}"
        "int get(void) { return b; }",
        c=definition,
    )
    assert project.link(*objects, *options) == {"main"}
    project.execute()


def test_a_variable_that_only_its_readers_call_const(project):
    assert "main" in project.run(
        main="""
        int get(void); void bump(void);
        int main(void) { int first = get(); bump(); return get() - first != 1; }""",
        b="extern const int level; int get(void) { return level; }",
        c="int level; __attribute__((noinline)) void bump(void) { level++; }",
    )


def test_declarations_that_disagree(project):
    project.run(
        "-std=gnu89",
        "-D_FORTIFY_SOURCE=2",
        main="""
        #include <string.h>
        extern char buffer[4]; int narrow(), ignores(long), count(); void fill(int);
        volatile int n = 20;
        int main(void) {
            buffer[0] = 1, fill(n);
            return narrow(3, 4) + ignores(1) + count(2, 5) != 15;
        }""",
        b="""
        #include <string.h>
        #include <stdarg.h>
        char buffer[32];
        void fill(int n) { memset(buffer, 2, n); }
        int narrow(c) char c; { return c; }
        int ignores(void) { return 7; }
        int count(int n, ...) { va_list v; va_start(v, n); return va_arg(v, int); }""",
    )


def test_compatible_types_alias_across_files(project):
    types = "struct s { int a, b; char c; }; enum e { E };"
    again = project.run(
        main=types
        + """
        void set(struct s *), set_enum(enum e *), set_pointer(void **);
        __attribute__((noinline)) int check(struct s *p, struct s *q, unsigned *u, enum e *e) {
            p->b = p->c = *u = 0;
            set(q), set_enum(e);
            return p->b + p->c + *u;
        }
        int main(void) { struct s s; enum e e; return check(&s, &s, (unsigned *)&e, &e) != 7; }""",
        b=types
        + "void set(struct s *p) { p->b = 1, p->c = 2; } void set_enum(enum e *e) { *e = 4; }",
    )
    assert again == {"check"}


@pytest.mark.parametrize(
    "option, body",
    [
        ("-fwrapv", "return x + 1 < x;"),
        ("-fno-strict-aliasing", "*p = 0; *(short *)q = 1; return *p;"),
        ("-fno-delete-null-pointer-checks", "return p != 0;"),
        ("-mpopcnt", "return __builtin_popcount(x) == 31;"),
        ("-ffixed-r15", "return 1;"),
        ("-fstack-protector-all", "return 1;"),
        ("-ffast-math", "return 1;"),
        ("-O0", "return 1;"),
    ],
)
def test_a_function_keeps_its_options(project, option, body):
    main = "int n, f(int, int *, int *); int main(void) { return !f(0x7fffffff, &n, &n); }"
    callee = project.compile(option, b=f"int f(int x, int *p, int *q) {{ {body} }}")
    assert project.link(*project.compile(main=main), *callee) == set()
    project.execute()
    if option != "-O0":
        assert project.link(*project.compile(option, main=main), *callee) == {"main"}
        project.execute()


def test_a_function_keeps_its_attributes(project):
    again = project.run(
        main="""
        int one(void), held(void), placed(void), wide(int); void *caller(void);
        __attribute__((target("popcnt"))) int bits(int x) { return __builtin_popcount(x) + one(); }
        __attribute__((optimize("O0"))) int slow(void) { return one(); }
        int (*volatile far[])() = {bits, slow};
        int main(void) {
            return far[0](3) + far[1]() + held() + placed() + wide(1) != 7 || !caller();
        }""",
        b=ONE
        + """
        __attribute__((noinline)) int held(void) { return 1; }
        __attribute__((section("code"))) int placed(void) { return 1; }
        __attribute__((target("popcnt"))) int wide(int x) { return __builtin_popcount(x); }
        void *caller(void) { return __builtin_return_address(0); }""",
    )
    assert again == {"bits"} and "popcnt" in project.gnu.tool("objdump", "--disassemble=bits")


def test_assembly_keeps_the_names_of_its_own_file(project):
    again = project.run(
        main="""
        __attribute__((used)) static int hidden = 1;
        int named(void), labelled(void), outer(void), plain(int);
        int main(void) { return named() + labelled() + labelled() + outer() != 12; }
        int (*volatile far)(int);
        int other(int x) { return plain(x); }
        __attribute__((constructor)) static void start(void) { far = other; }""",
        b="""
        __attribute__((used)) static int hidden = 2;
        int named(void) { int x; __asm__("mov hidden(%%rip), %0" : "=r"(x)); return x; }
        int plain(int x) { __asm__("1: inc %0" : "+r"(x)); return x; }""",
        c='int labelled(void) { __asm__(".globl once; once:"); return 3; }',
        d='__asm__("inner: mov $4, %eax; ret"); int inner(); int outer() { return inner(); }',
    )
    assert again == {"other"} and "once" in project.names()


def test_a_static_does_not_take_the_place_of_a_library_function(project):
    again = project.run(
        main="""
        static __attribute__((noinline)) int puts(int x) { static int n; return n += x; }
        void greet(void); volatile int n;
        int main(void) { puts(n); greet(); return puts(n); }""",
        b='int printf(const char *, ...); void greet(void) { printf("hello\\n"); }',
    )
    assert again == {"main"} and project.execute() == "hello\n"


def test_code_that_would_need_what_the_link_lacks_is_not_used(project):
    main = """
        int one(void); void absent(void), refused(void) __attribute__((error("no")));
        int main(void) { int x = one(); if (__builtin_constant_p(x)) %s(); return x - 1; }"""
    for name, reason in [("absent", "it would need 'absent'"), ("refused", "no")]:
        assert project.run(main=main % name, b=ONE) == set()
        assert "left as it is" in project.report and reason in project.report


def test_calls_that_the_code_generator_adds(cross):
    again = cross.run(
        "-static",
        "-fstack-protector-all",
        main="""
        struct big { char bytes[999]; } a = {{1}}, b; void copy(struct big *, struct big *);
        long long ratio(long long, long long); long double half(long double); volatile int n = 2;
        int main(void) { copy(&b, &a); return b.bytes[0] + ratio(8, n) + half(n) != 6; }""",
        b="""
        struct big { char bytes[999]; };
        void copy(struct big *to, struct big *from) { *to = *from; }
        long long ratio(long long a, long long b) { return a / b; }
        long double half(long double x) { return x / 2; }""",
    )
    assert again == {"main"}


def test_a_loop_that_inlining_lets_be_vectorised(project):
    main = """
        int mix(int, int), a[999], b[999] = {[500] = 5}; volatile int n = 999;
        int main(void) {
            for (int i = 0, end = n; i < end; i++) a[i] = mix(a[i], b[i]);
            return a[500] != 15;
        }"""
    assert project.run("-O3", main=main, b="int mix(int x, int y) { return x + y * 3; }") == {
        "main"
    }
    assert "ymm" in project.gnu.tool("objdump", "-d")


def test_replaced_code_unwinds(project):
    main = """
        #include <pthread.h>
        int one(void), cleaned;
        static void clean(int *p) { cleaned += *p; }
        static void *run(void *unused) {
            __attribute__((cleanup(clean))) int held = one();
            pthread_exit(0);
        }
        int main(void) {
            pthread_t t;
            pthread_create(&t, 0, run, 0), pthread_join(t, 0);
            return !cleaned;
        }"""
    assert project.run("-fexceptions", "-pthread", main=main, b=ONE) == {"run"}


def test_a_profile_says_what_is_worth_importing(project):
    steps = "x = x * 5 + (x >> 3); " * 30
    texts = {
        "main": """
        extern unsigned large(unsigned), (*volatile far)(unsigned), sink; int one(void);
        __attribute__((noinline)) void direct(void) { sink = large(sink); }
        __attribute__((noinline)) void indirect(void) { sink = far(sink); }
        __attribute__((noinline)) void never(void) { sink = one(); }
        int main(int count, char **words) {
            for (int i = 0; i < 1000; i++) direct(), indirect();
            if (count > 9) never();
        }""",
        "b": f"""{ONE} unsigned sink = 1; unsigned large(unsigned x) {{ {steps} return x; }}
        static unsigned own(unsigned x) {{ return x + 1; }}
        unsigned (*volatile far)(unsigned) = own;""",
    }
    assert project.run(**texts) == {"never"}
    assert project.run("-fprofile-generate", **texts) == set()
    assert project.run("-fprofile-use", **texts) == {"direct", "indirect"}
    assert "large" not in project.names()
