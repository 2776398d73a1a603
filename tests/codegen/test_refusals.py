"""What only the optimiser or the code generator can find wrong."""

import pytest

ALWAYS = "inline __attribute__((always_inline))"


@pytest.mark.parametrize(
    "source, message",
    [
        (f"{ALWAYS} void g(void); void f(void) {{ g(); }}", "its body is not available"),
        ('__attribute__((error("no"))) void g(void); void f(void) { g(); }', "attribute error: no"),
        ('__attribute__((section(".bss.x"))) int x = 1;', "only zero initializers"),
        (
            '__attribute__((section("s"))) int a; __attribute__((section("s"))) __thread int b;',
            "section type conflict",
        ),
        ('void f(int x) { asm("" : : "i"(x)); }', "impossible constraint"),
        ('void f(int x) { asm("" : : "a"(x), "a"(x + 1)); }', "impossible constraints"),
        ('register int __attribute__((vector_size(32))) u asm("xmm7");', "isn't suitable"),
        ('register __int128 u asm("r12");', "isn't suitable"),
        ('void f(int x) { asm("%3" : : "r"(x)); }', "operand number"),
    ],
)
def test_is_refused_with_a_position(ourocc, source, message):
    stderr = ourocc("-O2", "-w", "-c", "-", input=source, status=1).stderr
    assert stderr.startswith("<stdin>:1:") and message in stderr


def test_only_the_declaration_that_objects_is_reported(ourocc):
    source = """
    void checked(void);
    void doomed(void) __asm__("checked") __attribute__((warning("too long")));
    static inline void either(int is_bad) { is_bad ? doomed() : checked(); }
    void f(void) { either(BAD); }
    """
    assert not ourocc("-O2", "-c", "-DBAD=0", "-", input=source).stderr
    stderr = ourocc("-O2", "-c", "-DBAD=1", "-", input=source).stderr
    assert "call to 'doomed' declared with attribute warning: too long" in stderr


@pytest.mark.parametrize("target", ["x86_64", "i686", "aarch64", "riscv64"])
def test_a_copy_in_the_frame_cannot_go_to_a_tail_call(ourocc, target):
    source = """
    struct big { long a[5]; };
    long g(struct big);
    long f(struct big *b) { __attribute__((musttail)) return g(*b); }
    """
    result = ourocc(f"--target={target}-linux-gnu", "-O2", "-c", "-", input=source, status=1)
    assert "arguments on the stack" in result.stderr


def test_a_cast_that_keeps_a_members_address_is_known_without_optimising(ourocc):
    source = """
    struct link { int *next, *last; }; struct item { int *next, *last, *other; } *volatile moving;
    __attribute__((error("bad cast"))) void bad(void);
    #define CHECK(p, a, b) if ((char *) &(p)->a != (char *) &((struct link *) (p))->b) bad()
    void f(struct item *p, struct item **q) { CHECK(p, last, last); CHECK(*q, next, next); %s; }
    """
    ourocc("-S", "-o-", "-", input=source % "")
    for fault in [
        "CHECK(p, other, last)",
        "CHECK(moving, last, last)",
        "CHECK(q++[0], last, last)",
    ]:
        assert "bad cast" in ourocc("-S", "-o-", "-", input=source % fault, status=1).stderr
