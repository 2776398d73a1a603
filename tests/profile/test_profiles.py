"""Programs that write profiles, and builds that read them."""

import os
import re
import shutil
import subprocess
from random import Random

import pytest

from ourocc.opt.profile.format import DamagedProfile, read_profile
from ourolab.fuzz.profiles import falsify

WORK = """
int fork(void), wait(int *), vfork(void), execl(const char *, const char *, ...);
void exit(int), _exit(int), __gcov_dump(void), __gcov_reset(void);
volatile int sink;
__attribute__((noinline)) void work(void) { sink++; }
static void repeat(int times) { while (times--) work(); }
"""
MIXED = """
int printf(const char *, ...);
static int twice(int x) { return 2 * x; }
static int next(int x) { return x + 1; }
int never(int x) { return printf("%d", x) / 7; }
int (*volatile step)(int) = next;
int main(int count, char **words) {
  static void *labels[] = {&&even, &&odd};
  int sum = 0;
  for (int i = 0; i < 1000; i++) {
    step = i % 100 ? next : twice;
    sum = step(sum) % 1000;
    switch (i % 10) { case 0: sum ^= 3; break; case 1: case 5: sum += 7; }
    goto *labels[i % 4 == 0];
  odd: sum++;
  even:
    if (count > 5) sum += never(sum);
  }
  printf("%d\\n", sum);
}
"""


@pytest.fixture
def run(tmp_path):
    def run(*command, **environment):
        return subprocess.run(
            command or ["./a.out"],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=120,
            check=True,
        )

    return run


@pytest.fixture
def train(ourocc, run, tmp_path):
    """Builds a.c with counters, and runs it."""

    def train(source, *options):
        (tmp_path / "a.c").write_text(source)
        ourocc("-O2", "-fverify", "-w", "-fprofile-generate", "a.c", *options)
        return run()

    return train


@pytest.fixture
def measured(ourocc):
    """The IR of a source, with its profile read in."""

    def measured(*options, source="a.c"):
        result = ourocc("-fprofile-use", "--passes=", "--emit-ir", *options, source)
        assert "profile" not in result.stderr
        return result.stdout

    return measured


def calls_to(name, text):
    return int(re.search(rf"function .*@{name}\(.* entry_count=(\d+)", text)[1])


def weights_in(text):
    return re.findall(r"weights=\[(.*)\]", text)


def test_counts_are_exact_and_add_up_over_runs(train, run, measured):
    train(MIXED)
    run()
    text = measured("-O2")
    assert [calls_to(name, text) for name in ("main", "next", "twice", "never")] == [2, 1980, 20, 0]
    assert {"1980, 20", "1400, 200, 400", "0, 2000", "2000, 2"} <= set(weights_in(text))
    assert re.search(r"jump_indirect .* weights=\[(1500, 500|500, 1500)\]", text)
    assert re.search(r"targets=\[\(\d+, 1980\), \(\d+, 20\), \(0, 0\)\]", text)


@pytest.mark.parametrize("options", ["-O0", "-O3 -g -fPIC", "-Os -fno-inline"])
def test_a_profile_suits_other_options(train, measured, options):
    train(MIXED)
    assert calls_to("next", measured(*options.split())) == 990


def test_the_text_of_the_ir_keeps_a_profile(train, measured, ourocc):
    train(MIXED)
    text = measured("-O2", "-g")
    assert ourocc("-O2", "-g", "-xir", "--passes=", "--emit-ir", "-", input=text).stdout == text


@pytest.mark.parametrize("architecture", ["x86_64", "i686", "aarch64", "riscv64"])
@pytest.mark.parametrize("update", ["single", "atomic"])
def test_each_target(ourocc, run, measured, tmp_path, architecture, update):
    triple = f"{architecture}-linux-gnu"
    emulator = ["qemu-" + architecture.replace("i686", "i386"), "-L", f"/usr/{triple}"]
    if architecture == os.uname().machine:
        emulator = []
    elif not shutil.which(emulator[0]) or not shutil.which(f"{triple}-gcc"):
        pytest.skip(f"the tools for {architecture} are not installed")
    (tmp_path / "a.c").write_text(MIXED)
    options = [f"--target={triple}", "-O2", "-fverify", f"-fprofile-update={update}"]
    ourocc(*options, "-fprofile-generate", "a.c")
    outputs = {run(*emulator, "./a.out").stdout for _ in range(2)}
    text = measured(*options)
    assert calls_to("next", text) == 1980 and re.search(r"targets=\[\(\d+, 1980\)", text)
    ourocc(*options, "-fprofile-use", "-Werror", "a.c")
    assert outputs == {run(*emulator, "./a.out").stdout}


@pytest.mark.parametrize(
    ("body", "calls"),
    [
        ("repeat(5); if (!fork()) repeat(20); else wait(0), repeat(100);", 125),
        ('repeat(5); execl("/bin/true", "true", 0L); repeat(20);', 5),
        ('repeat(5); execl("/nowhere", "", 0L); repeat(20);', 25),
        ('repeat(5); if (!vfork()) execl("/bin/true", "true", 0L), _exit(1); repeat(20);', 25),
        ("repeat(5); __gcov_reset(); repeat(20); __gcov_dump(); repeat(100);", 20),
        ("repeat(5); __gcov_dump(); __gcov_reset(); repeat(20);", 25),
        ("repeat(5); __gcov_dump(); _exit(0);", 5),
    ],
)
def test_nothing_is_counted_twice(train, measured, body, calls):
    train(f"{WORK} int main(void) {{ {body} }}")
    assert calls_to("work", measured()) == calls


def test_constructors_and_destructors_are_counted(train, measured):
    train(f"""{WORK} int main(void) {{}}
        __attribute__((constructor(101))) void before(void) {{ repeat(1); }}
        __attribute__((destructor(101))) void after(void) {{ repeat(10); }}""")
    assert calls_to("work", measured()) == 11


def test_counts_are_exact_around_longjmp_and_exit(train, measured):
    train("""#include <setjmp.h>
        void exit(int);
        jmp_buf place; int turn;
        void leave(void) { if (++turn == 50) exit(0); if (turn % 10 == 0) longjmp(place, 1); }
        int main(void) {
          if (setjmp(place)) turn += 0;
          for (;;) { leave(); if (turn % 5 == 0) turn += 0; }
        }""")
    assert sorted(weights_in(measured())) == ["1, 49", "4, 1", "40, 5", "45, 4"]


def test_the_labels_of_asm_goto_are_counted(train, measured):
    if os.uname().machine != "x86_64":
        pytest.skip("the assembly is for x86")
    train("""int main(void) {
          int odd = 0;
          for (int i = 0; i < 9; i++) {
            int bit = i;
            asm goto("andl $1, %0; jz %l[even]" : "+r"(bit) : : "cc" : even);
            odd += bit;
          even: if (bit) odd += 0;
          }
          return odd != 4;
        }""")
    assert sorted(weights_in(measured())) == ["4, 5", "9, 1"]


THREADS = f"""{WORK}
#include <pthread.h>
void (*volatile job)(void) = work;
void *thread(void *unused) {{ for (int i = 0; i < 300000; i++) if (i & 3) job(); return 0; }}
int main(void) {{
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) pthread_create(threads + i, 0, thread, 0);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
}}"""


@pytest.mark.parametrize("option", ["-pthread", "-fprofile-update=atomic"])
def test_threads_count_exactly_with_atomic_updates(train, measured, option):
    train(THREADS, option)
    text = measured("-O2", "-fprofile-reproducible=multithreaded")
    assert calls_to("work", text) == 900000 and ", 900000), (0, 0)]" in text


def test_racing_threads_give_a_usable_profile(train, ourocc, run):
    train(THREADS, "-pthread", "-fprofile-update=single")
    ourocc("-O2", "-fverify", "-Werror", "-fprofile-use", "-fprofile-correction", "a.c")
    run()


def test_runs_at_once_are_all_counted(train, measured, tmp_path):
    train(f"{WORK} int main(void) {{ repeat(3); }}")
    for process in [subprocess.Popen([tmp_path / "a.out"]) for _ in range(30)]:
        assert process.wait() == 0
    assert calls_to("work", measured()) == 93


@pytest.mark.parametrize("linker", ["ourocc", "bfd", "gold"])
def test_shared_libraries(ourocc, run, measured, tmp_path, linker):
    if linker != "ourocc" and not shutil.which(f"ld.{linker}"):
        pytest.skip(f"ld.{linker} is not installed")
    (tmp_path / "linked.c").write_text("void linked(void) {}")
    (tmp_path / "opened.c").write_text("void opened(void) {}")
    (tmp_path / "a.c").write_text("""#include <dlfcn.h>
        #include <gcov.h>
        int fork(void), wait(int *); void linked(void);
        int main(void) {
          linked();
          __gcov_reset();
          for (int i = 0; i < 2; i++) {
            void *library = dlopen("./opened.so", RTLD_NOW);
            ((void (*)(void))dlsym(library, "opened"))();
            linked();
            if (!fork()) return 0;
            wait(0);
            dlclose(library);
          }
          if (fork()) wait(0);
        }""")
    options = ["-O2", "-fprofile-generate", f"-fuse-ld={linker}", "-Wl,--gc-sections"]
    ourocc(*options, "-fPIC", "-c", "linked.c", "opened.c", "a.c")
    for name in ("linked", "opened"):
        ourocc(*options, "-shared", f"{name}.o", "-o", f"{name}.so")
    ourocc(*options, "a.o", "./linked.so", "-ldl")
    assert run().stderr == ""
    assert calls_to("linked", measured(source="linked.c")) == 2
    assert calls_to("opened", measured(source="opened.c")) == 2


def test_counters_keep_no_dead_code_alive(train):
    source = """void absent(void);
        static void unused(void) { absent(); }
        static int is_wanted(void) { return 0; }
        void (*volatile hook)(void);
        void collected(void) { absent(); }
        int main(void) { if (is_wanted()) hook = unused; }"""
    assert train(source, "-ffunction-sections", "-Wl,--gc-sections", "-static").stderr == ""


def test_a_callee_in_another_file_is_known_there(ourocc, run, measured, tmp_path):
    (tmp_path / "a.c").write_text("extern void (*hook)(void); int main(void) { hook(); }")
    (tmp_path / "b.c").write_text("static void own(void) {} void (*hook)(void) = own;")
    ourocc("-fprofile-generate", "-c", "a.c", "b.c")
    ourocc("a.o", "b.o", "-lgcov")
    run()
    identity = re.search(r"profile_id=(\d+)", measured(source="b.c"))[1]
    assert f"targets=[({identity}, 1), (0, 0)]" in measured()


def test_the_likeliest_of_many_callees_is_found(train, measured):
    functions = "".join(f"void f{n}(void) {{}}" for n in range(20))
    train(f"""{functions} void (*all[])(void) = {{{", ".join(f"f{n}" for n in range(20))}}};
        int main(void) {{
          for (int i = 0; i < 9000; i++) all[i < 900 || i % 3 == 0 ? i % 19 : 19]();
        }}""")
    text = measured()
    identity = re.search(r"@f19\(.* profile_id=(\d+)", text)[1]
    assert 4400 <= int(re.search(rf"targets=\[\({identity}, (\d+)", text)[1]) <= 5400
    assert "targets" not in measured("-fprofile-reproducible=parallel-runs")


# Names


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ("-c sub/x.c", "HERE/x.gcda"),
        ("-c sub/x.c -o sub/y.z.obj", "HERE/sub/y.z.gcda"),
        ("sub/x.c", "HERE/a-x.gcda"),
        ("sub/x.c -o x", "HERE/x.gcda"),
        ("sub/x.c empty.c -o x", "HERE/x-x.gcda"),
        ("-fprofile-generate=d -c sub/x.c -o sub/../x.o", "d/MANGLED#sub#^#x.gcda"),
        ("-fprofile-dir=/d -c sub/x.c -o HERE/x.o", "/d/HERE/x.gcda"),
        ("-fprofile-dir=d -fprofile-prefix-path=HERE -c sub/x.c -o sub/x.o", "d/sub#x.gcda"),
    ],
)
def test_files_are_named_as_gcc_names_them(ourocc, tmp_path, options, name):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/x.c").write_text("int main(void) {}")
    (tmp_path / "empty.c").touch()
    here = str(tmp_path)
    words = options.replace("HERE", here).split()
    ourocc("-fprofile-generate", *words)
    output = words[-1] if "-o" in words else "x.o" if "-c" in words else "a.out"
    name = name.replace("HERE", here).replace("MANGLED", here.replace("/", "#"))
    assert name.encode() + b"\0" in (tmp_path / output).read_bytes()


def test_folders_are_made_and_found_again(train, run, measured, tmp_path):
    train(MIXED, "-fprofile-generate=deep/down")
    [path] = (tmp_path / "deep/down").iterdir()
    for option in ("-fprofile-use=deep/down", "-fprofile-dir=deep/down", f"-fprofile-use={path}"):
        assert calls_to("main", measured(option)) == 1


def test_the_environment_moves_a_profile(train, run, tmp_path):
    train(MIXED)
    run(GCOV_PREFIX="moved")
    assert (tmp_path / f"moved{tmp_path}/a.gcda").exists()
    run(GCOV_PREFIX=f"{tmp_path}/cut", GCOV_PREFIX_STRIP=str(len(tmp_path.parts) - 2))
    assert (tmp_path / "cut" / tmp_path.name / "a.gcda").exists()
    train(MIXED, "-fprofile-dir=by/%q{WHO}-%p")
    run(WHO="me")
    assert len(list(tmp_path.glob("by/me-[0-9]*/*.gcda"))) == 1


def test_a_profile_that_cannot_be_written_does_not_fail_the_program(train):
    assert "cannot write the profile" in train(MIXED, "-fprofile-dir=a.c").stderr


def test_files_can_be_left_out(ourocc, tmp_path):
    (tmp_path / "inner.h").write_text("void f(void) {}")
    (tmp_path / "a.c").write_text('#include "inner.h"\nvoid g(void) {}')

    def counted(*options):
        text = ourocc("-fprofile-arcs", "--emit-ir", *options, "a.c").stdout
        return re.findall(r"@(\w)\(\) -> void {\nb0:\n.*load", text)

    assert counted() == ["f", "g"]
    assert counted(r"-fprofile-filter-files=none;\.c$") == ["g"]
    assert counted(r"-fprofile-filter-files=.", r"-fprofile-exclude-files=a\.c") == ["f"]
    refusal = ourocc("-fprofile-arcs", "-fprofile-filter-files=(", "-c", "a.c", status=1)
    assert "invalid regular expression" in refusal.stderr


@pytest.mark.parametrize(
    "option",
    [
        "-fprofile-reorder-functions",
        "-fprofile-info-section",
        "-fauto-profile",
        "-fno-profile-correction",
    ],
)
def test_what_is_not_built_is_refused(ourocc, option):
    assert f"'{option}' is not supported" in ourocc(option, "-c", "a.c", status=1).stderr


def test_a_function_cannot_choose_how_the_profile_is_read(ourocc):
    source = '__attribute__((optimize("%s"))) void f(void) {}'
    ourocc("-c", "-", input=source % "no-branch-probabilities,vpt")
    for option in ("branch-probabilities", "no-vpt"):
        assert "single function" in ourocc("-c", "-", input=source % option, status=1).stderr


# Profiles that are wrong


def test_a_missing_profile_is_a_warning(ourocc, tmp_path):
    (tmp_path / "a.c").write_text(MIXED)
    assert "[-Wmissing-profile]" in ourocc("-O2", "-fprofile-use", "-c", "a.c").stderr
    without = (tmp_path / "a.o").read_bytes()
    assert ourocc("-O2", "-fprofile-use", "-Wno-missing-profile", "-c", "a.c").stderr == ""
    ourocc("-O2", "-c", "a.c")
    assert (tmp_path / "a.o").read_bytes() == without


def test_only_what_has_changed_loses_its_profile(train, ourocc, tmp_path):
    train(MIXED)
    changed = MIXED.replace("2 * x;", "x ? twice(x - 1) : 1;")
    (tmp_path / "a.c").write_text(changed + "void added(void) {}")
    result = ourocc("-fprofile-use", "--passes=", "--emit-ir", "a.c")
    assert re.search(r"'twice' has changed .*-Wcoverage-mismatch", result.stderr)
    assert re.search(r"'added' is not in .*-Wmissing-profile", result.stderr)
    assert calls_to("next", result.stdout) == 990
    assert not re.search(r"@twice\(.*entry_count", result.stdout)


def test_a_run_replaces_a_profile_that_it_cannot_add_to(train, run, measured, tmp_path):
    train(f"{WORK} int main(void) {{ repeat(3); }}")
    assert "replacing a profile" in train(MIXED).stderr
    path = tmp_path / "a.gcda"
    path.write_bytes(path.read_bytes()[:-1] + b"\1")
    assert "replacing a profile" in run().stderr
    assert calls_to("main", measured()) == 1


def test_any_damage_is_noticed(train, ourocc, tmp_path):
    train(MIXED)
    path, random = tmp_path / "a.gcda", Random(1)
    whole = path.read_bytes()
    damaged = [whole[:end] for end in range(len(whole))] + [whole + bytes(8), b"adcg" + whole]
    for at in range(len(whole)):
        damaged.append(whole[:at] + bytes([whole[at] ^ random.randint(1, 255)]) + whole[at + 1 :])
    for data in damaged:
        with pytest.raises(DamagedProfile):
            read_profile(data)
    path.write_bytes(damaged[-1])
    assert "is damaged [-Wcoverage-mismatch]" in ourocc("-fprofile-use", "-c", "a.c").stderr


def test_an_untrue_profile_gives_the_same_results(train, ourocc, run, tmp_path):
    expected = train(MIXED).stdout
    falsify(tmp_path / "a.gcda")
    ourocc("-O3", "-fverify", "-Werror", "-fprofile-use", "a.c")
    assert run().stdout == expected


# What a profile steers


def assembly_of(ourocc, *options):
    return ourocc("-O2", "-fverify", "-fprofile-use", "-S", "-o-", *options, "a.c").stdout


def section_of(name, text):
    return re.findall(r"\.section\s+([.\w]+)", text[: text.index(f"\n{name}:")])[-1]


def test_functions_are_placed_by_their_heat(train, ourocc):
    train(f"""{WORK} void unused(void) {{ work(); }}
        __attribute__((noinline)) void once(void) {{ sink++; }}
        int main(void) {{ repeat(1000000); once(); }}""")
    text = assembly_of(ourocc)
    sections = [section_of(name, text) for name in ("work", "main", "once", "unused")]
    assert sections == [".text.hot", ".text.hot", ".text", ".text.unlikely"]
    assert section_of("unused", assembly_of(ourocc, "-fprofile-partial-training")) == ".text"


def test_hot_calls_are_inlined_and_cold_ones_are_not(train, ourocc):
    train(f"""volatile int sink;
        void large(void) {{ {"sink += 3;" * 60} }}
        inline void small(void) {{ {"sink += 3;" * 4} }} extern void small(void);
        int main(void) {{
          small();
          for (int i = 0; i < 50000000; i++) if (i % 16 == 0) large();
        }}""")
    text = ourocc("-O2", "-fprofile-use", "--emit-ir", "a.c").stdout
    assert re.findall(r"call @(\w+)", text) == ["small"]
    assert re.findall(r"call @(\w+)", ourocc("-O2", "--emit-ir", "a.c").stdout) == ["large"]


def test_only_hot_loops_are_unrolled(train, ourocc):
    loop = "for (int i = 0; i < n; i++) h = h * 7 % 1001;"
    train(f"""volatile int count = 100;
        __attribute__((noipa)) int hot(int h, int n) {{ {loop} return h; }}
        __attribute__((noipa)) int tepid(int h, int n) {{ {loop} return h; }}
        int main(void) {{ return !(hot(1, 100000 * count) + tepid(1, count)); }}""")
    text = ourocc("-O2", "-fprofile-use", "--emit-ir", "a.c").stdout
    assert [body.count("srem") for body in text.split("\nfunction ")[1:]] == [5, 1, 0]


def test_a_likely_callee_is_inlined_behind_a_test(train, ourocc):
    train(MIXED)
    for options, is_promoted in [
        ([], True),
        (["-fno-vpt"], False),
        (["-fno-profile-values"], False),
    ]:
        text = ourocc("-O2", "-fprofile-use", "--emit-ir", *options, "a.c").stdout
        assert bool(re.search(r"eq.i32 %\d+, @next", text)) == is_promoted
        assert "call.i32 @next" not in text


@pytest.mark.parametrize(
    ("values", "first_tests"),
    [
        ("[0 ... 79] = 7000, [80 ... 95] = 2000", [("eq", "7000"), ("eq", "2000")]),
        ("[0 ... 29] = 9000, [30 ... 59] = 10000, [60 ... 89] = 11000", [("slt", "10000")]),
    ],
)
def test_likely_cases_are_tested_first(train, ourocc, values, first_tests):
    cases = "".join(f"case {1000 * n}: sink = {n}; break;" for n in range(1, 12))
    train(f"""volatile int sink; int values[100] = {{{values}}};
        __attribute__((noinline)) void choose(int n) {{ switch (n) {{ {cases} }} }}
        int main(void) {{ for (int i = 0; i < 100; i++) if (values[i]) choose(values[i]); }}""")
    text = ourocc("-O2", "-fprofile-use", "-c", "--dump-ir=legalise", "a.c").stderr
    tests = re.findall(r"(\w+)\.i32 %0, (\d+)", text)
    assert tests[: len(first_tests)] == first_tests


def test_blocks_are_laid_out_from_hot_to_cold(train, ourocc):
    train("""volatile int sink;
        int main(void) {
          for (int i = 0; i < 1000000; i++)
            if (sink) asm("/* never */");
            else if (i % 10000 == 0) asm("/* seldom */");
            else if (i % 4 == 0) asm("/* often */");
            else asm("/* mostly */");
        }""")
    assert re.findall(r"/\* (\w+)", assembly_of(ourocc)) == ["mostly", "often", "seldom", "never"]
