"""Units that follow others in one process must be as if each had its own."""

import gc
import shlex

import pytest
from click.testing import CliRunner

from ourocc.driver import memories
from ourocc.parse import omission, parser
from ourocc.preprocess import memory, reuse
from ourocc.preprocess.lexer import Lexer
from ourocc.tree.types import Type
from ourolab.fuzz.headers.builds import Step, draw_build
from ourolab.fuzz.headers.command import fuzz_headers
from ourolab.fuzz.headers.trial import compare, compile_unit, run_build

INCLUDE = '#include "a.h"\n'
JOIN = "#define J_(a, b) a##b\n#define J(a, b) J_(a, b)\n"


def step(text, options="", files=None):
    arguments = ["-O1", "-Ifirst", "-Isecond", *shlex.split(options), "unit.c"]
    return Step({"unit.c": text} | (files or {}), arguments)


def after_warming(first, last):
    """What `last` gives, which must be the same warm as fresh, and not what `first` gave."""
    pairs = compare([first, first, first, last, last])
    assert [warm for _, warm in pairs] == [fresh for fresh, _ in pairs]
    assert pairs[0][0].object is not None
    assert not pairs[-1][0].has_crashed
    assert pairs[-1][0] != pairs[0][0]
    return pairs[-1][1]


@pytest.fixture
def calls(monkeypatch):
    """Counts the calls of a function."""

    def count(owner, name):
        made, function = [], getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: made.append(1) or function(*given))
        return made

    yield count
    memories.forget()


def test_the_c_library_is_neither_lexed_nor_parsed_again(tmp_path, monkeypatch, calls):
    monkeypatch.chdir(tmp_path)
    headers = ["#include <stdio.h>\n", "#include <stdlib.h>\n", "#include <string.h>\n"]
    tokens, declarations = calls(Lexer, "next"), calls(parser, "_external_declaration")
    memories.forget()
    work = []
    for order in [headers, headers, headers[::-1], headers, headers[::-1]]:
        (tmp_path / "unit.c").write_text("".join(order) + 'int f(void) { return puts(""); }')
        assert compile_unit(["-O2", "unit.c"]).object
        work.append((len(tokens), len(declarations)))
        tokens.clear()
        declarations.clear()
    for lexed, parsed in work[3:]:
        assert lexed < work[0][0] / 10
        assert parsed < work[0][1] / 10


def test_a_function_that_counts_is_reused_whatever_the_count(tmp_path, calls):
    header = JOIN + "static inline void f(void) { int J(x, __COUNTER__) = 0; }"
    steps = [step("int n = 0" + " + __COUNTER__" * n + ";\n" + INCLUDE) for n in range(5)]
    steps[0].files["a.h"] = header
    declarations = calls(parser, "_external_declaration")
    run_build(steps, tmp_path / "build", True)
    assert len(declarations) == len(steps) + 2


def test_the_first_unit_records_nothing(tmp_path, calls):
    made = calls(memory.HeaderMemory, "__init__")
    run_build([step(INCLUDE, "", {"a.h": "int a;"})], tmp_path / "build", True)
    assert not made


# A header, what comes before it at first, what comes before it later, and what that brings.
CHANGES = {
    "a macro": ("int a = N;", "#define N 1", "#define N 2", ""),
    "a new macro": ("int a;", "", "#define a b", ""),
    "a condition": ("#if N\nint a;\n#endif", "#define N 0", "#define N 1", ""),
    "a macro in an argument": (
        "#define S_(x) #x\n#define S(x) S_(x)\nchar a[] = S(b);",
        "",
        "#define b c",
        "",
    ),
    "a redefinition": ("#define N 1", "", "#define N 2", "'N' redefined"),
    "the counter": ("int a = __COUNTER__;", "", "enum { e = __COUNTER__ };", ""),
    "the counter in a condition": (
        "#if __COUNTER__\nint a;\n#endif",
        "",
        "enum { e = __COUNTER__ };",
        "",
    ),
    "a counted macro": (
        JOIN + "int J(x, __COUNTER__);",
        "",
        "enum { e = __COUNTER__ };\n#define x1 y",
        "",
    ),
    "a counted name": (
        JOIN + "static inline void f(void) { extern void J(x, __COUNTER__)(void); }",
        "",
        "int x1 = __COUNTER__;",
        "different kind of symbol",
    ),
    "poison": ("#ifdef a\n#endif", "", "#pragma GCC poison a", "poisoned"),
    "packing": (
        'struct s { char a; int b; };\n_Static_assert(sizeof(struct s) == 8, "");',
        "",
        "#pragma pack(1)",
        "static assertion failed",
    ),
    "a pragma's warning": (
        "static inline void f(void) { int a; }",
        "",
        '#pragma GCC diagnostic warning "-Wunused"',
        "unused variable",
    ),
    "a pragma's warning in a condition": (
        "#if N\n#endif",
        "",
        '#pragma GCC diagnostic warning "-Wundef"',
        "'N' is not defined",
    ),
    "a pragma's silence": (
        "static inline int f(void) { return 1 << 40; }",
        '#pragma GCC diagnostic ignored "-Wshift-count-overflow"',
        "",
        "shift count",
    ),
    "a missing type": ("t f(void);", "typedef int t;", "", "unknown type name"),
    "a conflict": ("int f(void);", "", "long f(void);", "conflicting types"),
    "a new typedef": ("int f(int (t));\nint f(int);", "", "typedef int t;", "conflicting types"),
    "a missing tag": ("int f(struct s *);", "struct s;", "", "inside parameter list"),
    "another kind of tag": ("struct s *f(void);", "", "union s;", "wrong kind of tag"),
    "a struct that is not named": (
        'typedef struct s *p;\n#include "b.h"\nstatic inline int f(p a) { return a->b; }',
        "#define WHOLE",
        "",
        "undefined type",
    ),
    "an attribute": (
        "int f(void);\nstatic inline int g(void) { return f(); }",
        "",
        "int f(void) __attribute__((deprecated));",
        "is deprecated",
    ),
    "an extern in a block": (
        "static inline void f(void) { extern int a; }",
        "",
        "void g(void) { extern long a; }",
        "conflicting types",
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_what_comes_before_a_header_is_noticed(name):
    header, before, later, message = CHANGES[name]
    files = {"a.h": header, "b.h": "#ifdef WHOLE\nstruct s { int b; };\n#endif"}
    first = step(f"{before}\n{INCLUDE}", "", files)
    assert message in after_warming(first, step(f"{later}\n{INCLUDE}")).messages


# A header, what a later unit has after it, and a message that this brings.
USES = {
    "an inline function": (
        "struct s { int a; };\nstatic inline int f(void) { return sizeof(struct s); }",
        "int g(void) { return f(); }",
        "",
    ),
    "a later attribute": (
        'int f(void);\nint f(void) __attribute__((visibility("hidden")));',
        "int g(void) { return f(); }",
        "",
    ),
    "an alias": (
        "static inline int f(void) { return 1; }",
        'int g(void) __attribute__((alias("f")));',
        "",
    ),
    "a weak name": ("static inline int f(void) { return 1; }", "#pragma weak g = f", ""),
    "an assembler name": (
        'void *memcpy(void *, const void *, __SIZE_TYPE__) __asm__("copy");',
        "struct s { char a[9999]; } a, b; void g(void) { a = b; }",
        "",
    ),
    "a hidden library function": (
        "#pragma GCC visibility push(hidden)\nvoid *memcpy(void *, const void *, __SIZE_TYPE__);",
        "struct s { char a[9999]; } a, b; void g(void) { a = b; }",
        "",
    ),
    "a misspelling": ("int width(void);", "int g(void) { return widht(); }", "mean 'width'"),
    "a note in a macro": (
        "#define DECLARE int f(void)\nDECLARE;",
        "long f(void);",
        "in expansion of macro 'DECLARE'",
    ),
    "a string that a system header has had": (
        '#pragma GCC system_header\nstatic inline int f(void) { return "\\q"[0]; }',
        'char a[] = "\\q";',
        "unknown escape",
    ),
    "a qualified type from before its definition": (
        "struct s;\nconst struct s *f(void);\nstruct s { char a; } __attribute__((aligned(2)));",
        "char pad = 1; const struct s a[9] = {{1}};",
        "",
    ),
    "a note from the assembler": (
        'static inline void f(void) { __asm__("nonsense"); }',
        "void g(void) { f(); }",
        "a.h:1:30: note: while assembling",
    ),
    "blocks in several files": (
        "#ifdef INSIDE\n{ volatile int b = a; a += b; }\n#endif",
        "#define INSIDE\nint g(int a) { { volatile int c = a;\n"
        + INCLUDE
        + "a += c; } return a; }",
        "",
    ),
}


@pytest.mark.parametrize("name", USES)
def test_what_was_left_out_is_there_when_wanted(name):
    header, use, message = USES[name]
    result = after_warming(step(INCLUDE, "-g", {"a.h": header}), step(INCLUDE + use, "-g"))
    assert message in result.messages


def test_a_sanitiser_s_handler_that_is_declared_may_write_to_anything():
    header = {"a.h": "void __ubsan_handle_add_overflow(void *, void *, void *);"}
    use = "int n; int g(int a, int b) { n = 1; a += b; return a ^ n; }"
    options = "-O2 -fsanitize=signed-integer-overflow"
    assert after_warming(step(INCLUDE, options, header), step(INCLUDE + use, options)).object


def test_a_use_that_is_left_out_still_counts():
    header = "static int a(void) { return 1; }\nstatic inline int f(void) { return a(); }"
    first = step(
        "#define N 1\n" + INCLUDE, "-Wall -Wunused-macros", {"a.h": "#if N\n#endif\n" + header}
    )
    assert [warm.messages for _, warm in compare([first] * 4)] == [""] * 4


def test_a_header_warns_every_time():
    first = step(INCLUDE, "", {"a.h": "#warning one\nstatic inline int f(void) { return 1 / 0; }"})
    assert [warm.messages.count("warning:") for _, warm in compare([first] * 4)] == [2] * 4


@pytest.mark.parametrize("use", ["t a;", "int a = M;", "int a = e;", "struct s a;"])
def test_nothing_of_one_unit_is_visible_in_the_next(use):
    header = "typedef int t;\n#define M 1\nenum { e };\nstruct s { int b; };"
    assert after_warming(step(INCLUDE + use, "", {"a.h": header}), step(use)).object is None


@pytest.mark.parametrize(
    "edit",
    [
        {"second/a.h": "#if __has_include(<b.h>)\nint b;\n#endif\nint a = 2;"},
        {"first/a.h": "int a = 2;"},
        {"first/b.h": ""},
        {"second/a.h": None},
    ],
    ids=["same size and time", "a header that shadows", "__has_include", "removal"],
)
def test_edits_are_noticed(edit):
    files = {"second/a.h": "#if __has_include(<b.h>)\nint b;\n#endif\nint a = 1;"}
    after_warming(step(INCLUDE, "", files), step(INCLUDE, "", edit))


@pytest.mark.parametrize(
    "option", ["-Wall", "-std=c89", "-m32", "-funsigned-char", "-fmacro-prefix-map=a=b", "-DN=2"]
)
def test_options_are_noticed(option):
    header = """static inline void f(void) { int a; }
        long b = (char)-1; char c[] = __FILE__;
        #if N
        int d;
        #endif"""
    after_warming(step(INCLUDE, "", {"a.h": header}), step(INCLUDE, option))


def test_a_full_memory_starts_again(monkeypatch):
    monkeypatch.setattr(memory, "MOST_BYTES", 400_000)
    sizes, give_back = [], memories.give_back

    def measure(key, each):
        give_back(key, each)
        sizes.append(sum(kept.size() for kept in memories._memories.values() if kept))

    monkeypatch.setattr(memories, "give_back", measure)
    headers = ["".join(f"extern int a{n}_{i};\n" for i in range(50)) for n in range(12)]
    pairs = compare([step(INCLUDE, "", {"a.h": header}) for header in headers])
    assert all(fresh == warm for fresh, warm in pairs)
    assert 0 < max(sizes) <= 400_000
    assert 0 in sizes


def test_no_tree_outlives_its_unit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "unit.c").write_text("#include <stdio.h>\nFILE *f;")
    counts = []
    for _ in range(3):
        gc.collect()
        counts.append(sum(isinstance(each, Type) for each in gc.get_objects()))
        compile_unit(["unit.c"])
    assert len(set(counts)) == 1


@pytest.mark.parametrize("seed", range(4))
def test_random_builds(seed):
    pairs = compare(draw_build(seed, 20))
    assert not any(fresh.has_crashed for fresh, _ in pairs)
    assert [warm for _, warm in pairs] == [fresh for fresh, _ in pairs]


@pytest.mark.parametrize(
    ("module", "name"), [(reuse, "_holds"), (omission, "hold")], ids=["macros", "declarations"]
)
def test_the_fuzzer_finds_careless_reuse(module, name, monkeypatch, tmp_path):
    monkeypatch.setattr(module, name, lambda *_: True)
    arguments = ["--seconds=0", f"--findings={tmp_path}"]
    runs = (CliRunner().invoke(fuzz_headers, [*arguments, f"--seed={n}"]) for n in range(50))
    assert any("differs from a fresh compile" in run.output for run in runs)
    assert list(tmp_path.glob("headers-*/0/unit.c"))


def test_text_keeps_the_space_that_a_macro_leaves_after_a_declaration():
    files = {"a.h": "#define NONE\n#define END ; NONE\nint a END/**/int b END\n"}
    files["a.h"] += "#define LAST() ; NONE\nint c LAST()int d = X;\n"
    first, last = (step(INCLUDE, f"-E -P -DX={value}", files) for value in (1, 2))
    assert b"int c ; int d = 2;" in after_warming(first, last).object


def test_text_is_not_lexed_again(tmp_path, monkeypatch, calls):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "unit.c").write_text("#include <stdio.h>\n")
    tokens, results = calls(Lexer, "next"), []
    memories.forget()
    for _ in range(3):
        tokens.clear()
        results.append((compile_unit(["-E", "unit.c"]), len(tokens)))
    assert results[2][0] == results[0][0] and results[2][1] < results[0][1] / 5


def test_a_unit_that_follows_others_is_mostly_freed_without_the_collector(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = "struct s# { struct s# *next; }; int f#(struct s# *p) { int n = !p->next; return n; }"
    (tmp_path / "unit.c").write_text("".join(line.replace("#", str(n)) for n in range(50)))
    memories.forget()
    left = []
    for _ in range(2):
        gc.collect()
        gc.disable()
        try:
            assert compile_unit(["-g", "unit.c"]).object
            left.append(gc.collect())
        finally:
            gc.enable()
    memories.forget()
    assert left[1] < left[0] / 4
