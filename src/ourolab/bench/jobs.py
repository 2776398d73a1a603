"""`ourolab jobs`: single commands, timed beside GCC's, and how time grows with the input."""

import os
import shutil
import tempfile
from pathlib import Path

import click
from rich import box
from rich.console import Console
from rich.table import Table

from ourolab.process import command_words, run_or_stop
from ourolab.sources import sqlite_amalgamation
from ourolab.suites.model import ARCHITECTURES, Target

HELLO = '#include <stdio.h>\nint main(void) { puts("hello"); }\n'
LIBRARY = "-DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION"
# Each job's arguments, and how many times to run it.
JOBS = [
    ("-O2 -c hello.c", 20),
    ("-O2 hello.c", 20),
    ("-E sqlite3.c", 5),
    ("-fsyntax-only sqlite3.c", 5),
    ("-O0 -S sqlite3.c", 1),
    ("-O0 -g -c sqlite3.c", 1),
    ("-c compiled.S", 3),
    ("hello.c compiled.o -lm", 5),
]
# Each is the start of a program, a part to repeat with {n} counting up, and the end.
SHAPES = {
    "many functions": (
        "",
        "int f{n}(int *p, int s) {{ for (; *p; p++) s += *p > {n} ? *p : s; return s; }}",
        "",
    ),
    "one long function": (
        "int g(int); int f(int *p, int a) {",
        "if (p[{n} % 50] > a) a += g(a ^ {n}); else p[{n} % 7] = a;",
        "return a; }",
    ),
    "loops of gotos, deeply nested": (
        "int g(int); int f(int a) {",
        "L{n}: if (g(a++)) goto L{half};",
        "return a; }",
    ),
    "one switch in a loop": (
        "int g(int); int f(int *p, int a, int b) { for (;;) switch (*p++) {",
        "case {n}: a += b * {n}; b = g(a); break;",
        "default: return a + b; } }",
    ),
    "many ways to one label": (
        "int g(int); int f(int a) { int r;",
        "if ((r = g({n})) > a) goto out; a += r;",
        "r = 0; out: return g(r) + a; }",
    ),
}


@click.command()
@click.option("--cc", default="ourocc", show_default=True, help="The compiler to measure.")
@click.option("--parts", default=2000, show_default=True, help="In each smaller input.")
def jobs(cc: str, parts: int) -> None:
    """Time -E, -S, -g, assembly input, linking and each target, and ten times the input."""
    ours = command_words(cc)
    os.environ["OUROCC_WARM"] = "0"  # each stands for a lone command, which finds no worker
    table = Table("job", "gcc ms", "ours ms", "×", box=box.SIMPLE_HEAD)
    growth = Table("-O2 -c", f"{parts} parts, ms", "ten times as many", "×", box=box.SIMPLE_HEAD)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "hello.c").write_text(HELLO)
        shutil.copy(sqlite_amalgamation() / "sqlite3.c", folder)
        run_or_stop(["gcc", *LIBRARY.split(), "-S", "sqlite3.c", "-o", "compiled.S"], folder)
        run_or_stop(["gcc", "-c", "compiled.S"], folder)
        for arguments, repeats in JOBS:
            commands = [[*compiler, *arguments.split()] for compiler in (["gcc"], ours)]
            table.add_row(arguments, *_compared(commands, folder, repeats))
        for target in [Target(name) for name in ARCHITECTURES]:
            if shutil.which(target.oracle()):
                compilers = ([target.oracle()], [*ours, f"--target={target.triple}"])
                commands = [[*compiler, "-O0", "-c", "sqlite3.c"] for compiler in compilers]
                table.add_row(
                    f"-O0 -c sqlite3.c, {target.architecture}", *_compared(commands, folder, 1)
                )
        for name, (start, part, end) in SHAPES.items():
            for count in (parts, 10 * parts):
                lines = [part.format(n=n, half=n // 2) for n in range(count)]
                (folder / f"{count}.c").write_text("\n".join([start, *lines, end]))
            commands = [[*ours, "-O2", "-c", f"{count}.c"] for count in (parts, 10 * parts)]
            growth.add_row(name, *_compared(commands, folder, 3))
    Console().print(table, growth)


def _compared(commands: list[list[str]], folder: Path, repeats: int) -> list[str]:
    """The least CPU time of each of two commands, which take turns, and their ratio."""
    rounds = [
        [run_or_stop([*command, "-w", "-o", "output"], folder).cpu_seconds for command in commands]
        for _ in range(repeats)
    ]
    first, second = (min(times) for times in zip(*rounds, strict=True))
    return [f"{1000 * first:.0f}", f"{1000 * second:.0f}", f"{second / first:.2f}"]
