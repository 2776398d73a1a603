"""`ourolab calls`: what it costs to get a small kernel from Python, and to call it."""

import json
import sys
import tempfile
from pathlib import Path

import click
from rich import box
from rich.console import Console
from rich.table import Table

from ourolab.process import run_or_stop

_C = """
int add(int a, int b) { return a + b; }
double dot(const double *a, const double *b, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
}"""
_CYTHON = """
def add(int a, int b): return a + b
def dot(const double[::1] a, const double[::1] b, int n):
    cdef double sum = 0
    cdef int i
    for i in range(n): sum += a[i] * b[i]
    return sum"""
# Each defines `add` and `dot`, and may wrap the arrays.
_PEERS = {
    "ourocc": f"import ourocc; c = ourocc.load({_C!r}); add, dot = c.add, c.dot",
    "cffi": f"""import cffi
f = cffi.FFI(); f.cdef("int add(int, int); double dot(const double *, const double *, int);")
f.set_source("kernel", {_C!r}); f.compile(); from kernel import ffi, lib
add, dot, wrap = lib.add, lib.dot, ffi.from_buffer
arrays = 'dot(wrap("double[]", a), wrap("double[]", b), 8)'""",
    "Numba": """import numba
add = numba.njit(lambda a, b: a + b)
@numba.njit
def dot(a, b, n):
    sum = 0.0
    for i in range(n): sum += a[i] * b[i]
    return sum""",
    "Cython": f"""from Cython.Build.Cythonize import main
open("kernel.pyx", "w").write({_CYTHON!r}); main(["-qi", "kernel.pyx"])
from kernel import add, dot""",
}
_BEFORE = """import json, time, timeit, numpy
a, b, arrays = numpy.ones(8), numpy.ones(8), "dot(a, b, 8)"
start = time.perf_counter()
"""
_AFTER = """
assert eval(arrays) == 8
first = time.perf_counter() - start
assert add(1, 2) == 3
timers = [timeit.Timer(each, globals=globals()) for each in ("add(1, 2)", arrays)]
times = [each.repeat(25, 20000) for each in timers]
print(json.dumps([first * 1e3, *[min(each) / 20000 * 1e9 for each in times]]))"""


@click.command()
@click.option("--runs", default=3, show_default=True, help="The least of this many is shown.")
def calls(runs: int) -> None:
    """Time ourocc.load beside cffi, Numba and Cython, which must be installed, with NumPy."""
    figures: dict[str, list[list[float]]] = {name: [] for name in _PEERS}
    for _ in range(runs):
        for name, script in _PEERS.items():
            with tempfile.TemporaryDirectory() as folder:
                outcome = run_or_stop(
                    [sys.executable, "-c", _BEFORE + script + _AFTER], Path(folder)
                )
                figures[name].append(json.loads(outcome.stdout.splitlines()[-1]))
    headings = ["first result, ms", "add(1, 2), ns", "two arrays, ns"]
    table = Table("", *headings, box=box.SIMPLE_HEAD)
    for name, rows in figures.items():
        table.add_row(name, *[f"{min(column):,.0f}" for column in zip(*rows, strict=True)])
    Console().print(table)
