"""Random builds: headers that lean on each other, and units and edits that unsettle them.

In a template, `@t` and the like declare a new name of that kind, `$t` is one that an earlier
template has declared, and `$n` is a digit. A letter stands for one name throughout a template,
and its capital for a second. The kinds: typedef, struct, union, enum, constant, function of an
int, variable, macro of one argument, and `x`, a name that anything may take.
"""

import re
from dataclasses import dataclass, field
from random import Random

_PRELUDE = """#pragma once
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define TEXT_(a) #a
#define TEXT(a) TEXT_(a)
#define TWICE_(a, name) ({ int name = (a); name + name; })
#define TWICE(a) TWICE_(a, JOIN(x, __COUNTER__))
#define CHECK_(a, name) do { extern void name(void); if (!(a)) name(); } while (0)
#define CHECK(a) CHECK_(a, JOIN(failed_, __COUNTER__))
#define QUIET(name) _Pragma(TEXT(GCC diagnostic ignored name))
#ifndef TAG
#define TAG "none"
#endif
"""

# One of each kind, so that every `$` has something to choose.
_FIRST = """typedef int @t; struct @s { int a; $t b; }; union @u { int *a; long *b; };
enum @e { @c }; int @f(int); extern int @v;
#define @m(a) (a)
"""

_DECLARATIONS = """typedef $T @t;
typedef struct $s *@t_p; typedef unsigned char @t;
#if A > 1 | typedef long @t; | #else | typedef short @t; | #endif
#ifdef B | typedef unsigned @t; | #elif defined C | typedef char @t; | #else | typedef int @t; \
| #endif
struct @s { int a; $t b; struct $S *next; char $x[$n + 1]; };
struct @s { int a; | #ifdef B | long more; | #endif | $t b; struct $S inner; };
struct __attribute__((aligned(32))) @s { int a; char b; };
struct @s { char b; int a; } __attribute__((packed));
#pragma pack(push, 1) | struct @s { char b; int a; }; | #pragma pack(pop)
struct @s { int a, b; } | #if A == 2 | __attribute__((deprecated)) | #endif | ;
struct $w;
extern struct $w *@v_p; extern const struct $W @v_q; extern int @v;
#ifndef HAS_$w | #define HAS_$w | struct $w { int a; $t b; } __attribute__((aligned(16))); | #endif
struct $w; int @f_p(struct $w *$x); int @f(int);
struct @s { int a, b; struct $w *w; }; | #ifdef HAS_$w | \
static inline int @f_w(struct @s *p) { return p->w->a; } | #endif
union @u { int *a; long *b; };
typedef union { int *a; long *b; } @t_u __attribute__((transparent_union)); typedef int @t;
enum @e { @c = $C + A, @c_next };
enum @e { | #include "list.def" | @c };
int @f(int $x);
int @f(int) __attribute__((const)); int $F(int);
int @f(int) __asm__("renamed_@f");
int @f(int) | #ifdef C | __attribute__((warn_unused_result)) | #endif | ;
extern int @v;
extern $t @v;
int @v __attribute__((weak)) = $n;
static int @v = $n;
static const int @v = $c;
static __attribute__((unused)) int @v = $n, *@v_p = &@v;
static int @f(int a) { return a + $n; }
static inline int @f(int $x) { return $F($x) + $v; }
static inline int @f(int a) { $t $x = a; $F(a); return $m($x) < sizeof(struct $s); }
static inline int @f(int a) { $t b = a; return b < a; }
static inline int @f(int a) { struct $s s = { .a = a }; return s.a + s.b + $c; }
static inline int @f(int a) { return TWICE(a) + TWICE(TWICE($n)); }
static inline int @f(int a) { CHECK(a != $n); return TWICE($F(a)); }
static inline int @f(int a) { return a + __COUNTER__ + sizeof TEXT(__COUNTER__); }
static inline int @f(int a) { return a + __LINE__ + sizeof __FILE__ + __INCLUDE_LEVEL__; }
static inline int @f(int a) { return TAG[a] + __LINE__; }
static inline int @f(int a) { static int count; extern int $v; return count += a + $v; }
static inline int @f(int a) { extern int shared[A + 1 > 9 ? 2 : 3]; return shared[a]; }
static inline int @f(int a) { struct { char c[a]; } s; return sizeof s; }
static inline int @f(int a) { switch ((enum $e)a) { case 0: return 1; } return 2; }
static inline int @f(int a) { int b = a; | #include "step.def" | { int c = b; return c; } }
static inline int @f(int); static inline int @f_early(void) { return @f(1); \
} static inline int @f(int a) { return a; }
static inline __attribute__((used)) int @f(int a) { return $F(a); }
static inline __attribute__((optimize("stack-protector-all"))) int @f(int a) { return a; }
static inline __attribute__((always_inline)) int @f(int a) { return a ? "\\e"[0] : $n; }
extern inline __attribute__((gnu_inline)) int @f(int a) { return a * $n; }
inline int @f(int a) { return a - $n; }
static inline int @f(int a) { __asm__(".warning \\"assembled\\""); return a; }
static inline int @f(int a) { QUIET("-Wunused-variable") int idle; return a; }
#pragma GCC diagnostic push | #pragma GCC diagnostic ignored "-Wunused-variable" | \
static inline int @f(int a) { int idle; return a; } | #pragma GCC diagnostic pop
_Static_assert(sizeof($t) < 8 + (A != 3), "too wide");
struct @s { char b; int a; }; _Static_assert(sizeof(struct @s) == 8, "packed");
#ifndef HAS_$w | #define HAS_$w | struct $w { int a; }; | #endif | extern struct $w *@v_p; | \
static inline int @f(int a) { return @v_p[a].a; }
#ifndef $x | enum { @c }; | #else | enum { @c = 1 }; | #endif
#if UNSET | #endif | static inline int @f(int a) { { int a = 1; return a; } }
#define @m(a) ($M(a) + $n)
#if A | #define @m(a) $f(a) | #else | #define @m(a) (a + $c) | #endif
#undef $m | #define $m(a) (a * $n)
#pragma push_macro("$m") | #undef $m | #pragma pop_macro("$m")
#if __has_include("extra.h") | #include "extra.h" | #endif
#if __COUNTER__ > 3 | enum { @c = 1 }; | #else | enum { @c = 2 }; | #endif
#if A == 3 | #warning three | #endif
#if C == 2 | #pragma GCC system_header | #endif
#ifdef B | #line 10$n "other.h" | #endif
void *memcpy(void *, const void *, __SIZE_TYPE__) __asm__("copy");
#pragma GCC visibility push(hidden) | int memcmp(); | #pragma GCC visibility pop
__asm__(".set mark_$n, $n");
/* a /* comment */
"""

# What a unit puts among its includes.
_DISTURBANCES = """#define B
#undef A | #define A $n
#define C 2
#define TAG "$n"
#define $x other
#define x$n 1
#define UNUSED_$n
typedef int $x;
int $x;
int x$n = __COUNTER__;
int failed_0, failed_$n;
enum { $x = __COUNTER__ + __COUNTER__ };
struct $w;
union $w;
#define HAS_$w
#define HAS_$w | struct $w { char b; };
#define HAS_$w | struct $w { long a, b; };
int $f(int) __attribute__((deprecated));
int $f(int) __attribute__((warn_unused_result));
extern int shared[$n + 1];
#pragma pack(1)
#pragma GCC poison $x
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic warning "-Wshadow"
#pragma GCC diagnostic warning "-Wundef"
#pragma GCC visibility push(hidden)
#pragma GCC optimize("O1")
#pragma weak $f
"""

_USES = """int @f(int a) { return $F(a); }
int @f(int a) { return $F(a) + $v + $c + $m(a); }
int @f(int a) { struct $s s; s.a = a; return sizeof s + ($t)s.a; }
int @f(struct $s *p, struct $S *q, enum $e e) { q[1] = *q; return p->a + e; }
int @f(int a) { CHECK(a); return TWICE(a) + __COUNTER__; }
int @f(int a) { return a < 0u ? $F(a) : __builtin_memcpy(&a, "", a) != 0; }
int @f(int a) { return $F_(a); }
int @f(int a) { return "\\e"[a]; }
const struct $s @v[2];
struct $w; struct $w *@v;
#ifdef HAS_$w | const struct $w @v[2] = { 1 }; | #endif
extern int $f(int);
static int @f(int) __attribute__((weakref("$F"))); int @f_user(void) { return @f(1); }
typedef union $u @t __attribute__((transparent_union));
"""

_OPTIONS = [
    "-O0",
    "-O1 -g",
    "-O1 -g --emit-ir",
    "-O2 -S",
    "-O2 -E",
    "-E -P -Wall",
    "-O2 -Wall",
    "-O2 -Wall -Wextra -g",
    "-O1 -Wshadow -Wundef -Wredundant-decls",
    "-O0 -g -Wall -Wunused-macros",
    "-O1 -std=gnu2x -Wall",
    "-O1 -std=gnu89 -pedantic",
    "-O1 -w -fkeep-inline-functions",
    "-O1 -m32 -Wall -Wsystem-headers",
]
_PLACEHOLDER = re.compile(r"([@$])([a-zA-Z])")


@dataclass
class Step:
    """Files to write, or with None to remove, and then a command to run."""

    files: dict[str, str | None]
    arguments: list[str]


@dataclass
class _Author:
    random: Random
    # A build takes only a few of each, so that those few meet often.
    declarations: list[str]
    disturbances: list[str]
    homes: dict[str, str] = field(default_factory=dict)  # the header that declares each name
    count: int = 0

    def fill(self, template: str, home: str, sources: list[str]) -> tuple[str, list[str]]:
        """The text, and the headers that it needs. It takes names only from `sources`."""
        chosen: dict[str, str] = {}
        needed: list[str] = []

        def replace(match: re.Match[str]) -> str:
            sign, letter = match.groups()
            kind = letter.lower()
            if kind == "n":
                return str(self.random.randrange(1, 8))
            if letter not in chosen and sign == "@":
                self.count += 1
                chosen[letter] = f"{kind}{self.count}"
            elif letter not in chosen and kind in "wx":
                chosen[letter] = f"{kind}_{self.random.randrange(2)}"
            elif letter not in chosen:
                names = [n for n, h in self.homes.items() if n[0] == kind and h in sources]
                chosen[letter] = self.random.choice(names)
                needed.append(self.homes[chosen[letter]])
            return chosen[letter]

        text = _PLACEHOLDER.sub(replace, template).replace(" | ", "\n") + "\n"
        for letter, name in chosen.items():
            if f"@{letter}" in template and re.search(rf"\b{name}\b", text):
                self.homes[name] = home
        return text, needed

    def write(self, templates: list[str], home: str, sources: list[str]) -> str:
        """One template, mostly after the includes that it needs."""
        text, needed = self.fill(self.random.choice(templates), home, sources)
        wanted = [name for name in needed if name != home and self.random.random() < 0.98]
        return "".join(f"#include <{name}>\n" for name in wanted) + text

    def header(self, name: str, earlier: list[str]) -> str:
        count = self.random.randrange(2, 9)
        parts = [self.write(self.declarations, name, [*earlier, name]) for _ in range(count)]
        body = '#include "base.h"\n' + "".join(parts)
        guard = name.upper().replace(".", "_")
        if self.random.random() < 0.2:
            return "#pragma once\n" + body
        return f"#ifndef {guard}\n#define {guard}\n{body}#endif\n"

    def unit(self, headers: list[str]) -> str:
        random = self.random
        some = random.sample(headers, random.randrange(2, len(headers)))
        parts = [f"#include <{name}>\n" for name in some]
        for _ in range(random.choice([0, 0, 1, 1, 2])):
            text = self.write(self.disturbances, "", headers)
            parts.insert(random.choice([0, random.randrange(len(parts))]), text)
        parts.append('#include "base.h"\n')
        parts += [self.write(_USES.splitlines(), "", headers) for _ in range(random.randrange(4))]
        return "".join(parts)


def _with_another_digit(random: Random, text: str) -> str:
    """An edit that keeps the size."""
    places = [match.start() for match in re.finditer(r"\b\d\b", text)]
    if not places:
        return text
    place = random.choice(places)
    return text[:place] + str(random.randrange(1, 8)) + text[place + 1 :]


def draw_build(seed: int, length: int) -> list[Step]:
    random = Random(seed)
    declarations = random.sample(_DECLARATIONS.splitlines(), random.choice([5, 10, 30]))
    author = _Author(random, declarations, random.sample(_DISTURBANCES.splitlines(), 8))
    texts = {"base.h": _PRELUDE + author.fill(_FIRST, "base.h", [])[0]}
    for number in range(random.randrange(3, 8)):
        texts[f"h{number}.h"] = author.header(f"h{number}.h", list(texts))
    folders = {name: random.choice(["user", "user", "system"]) for name in texts}
    files: dict[str, str | None] = {f"{folders[name]}/{name}": text for name, text in texts.items()}
    files["user/list.def"] = "JOIN(item, __COUNTER__),\n"
    files["user/step.def"] = "{ int d = b * 3; b += d; }\n"
    styles = random.sample(_OPTIONS, 2)
    steps = []
    for _ in range(length):
        name, chance = random.choice(list(texts)[1:]), random.random()
        if chance < 0.1:
            files[f"{folders[name]}/{name}"] = _with_another_digit(random, texts[name])
        elif chance < 0.15:
            files[f"first/{name}"] = random.choice([None, _with_another_digit(random, texts[name])])
        elif chance < 0.2:
            files["user/extra.h"] = random.choice([None, "#undef B\n", "#undef A\n#define A 1\n"])
        files["unit.c"] = author.unit(list(texts))
        arguments = styles[random.random() < 0.1].split()
        arguments += ["-Ifirst", "-Iuser", "-isystem", "system"]
        arguments += [f"-DA={random.choice([0, 1, 1, 1, 1, 2, 3])}"]
        extras = ["-DB", "-DC", '-DTAG="given"', f"-include{name}", f"-imacros{name}"]
        arguments += [extra for extra in extras if random.random() < 0.08]
        steps.append(Step(files, [*arguments, "unit.c"]))
        files = {}
    return steps
