"""`CC=ourocc pip install`, for each way in which extensions are written."""

import os
import shlex
import subprocess
import sys
import venv
from pathlib import Path

import librt
import pytest

BY_HAND = {
    "setup.py": """
from setuptools import Extension, setup
setup(name="made", ext_modules=[Extension("made", ["made.c"])])
""",
    "made.c": """
#include <Python.h>
static PyObject *triple(PyObject *self, PyObject *x) {
    long number = PyLong_AsLong(x);
    return PyErr_Occurred() ? NULL : PyLong_FromLong(3 * number);
}
static PyMethodDef methods[] = {{"triple", triple, METH_O, NULL}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "made", NULL, -1, methods};
PyMODINIT_FUNC PyInit_made(void) { return PyModule_Create(&module); }
""",
}
CFFI = {
    "setup.py": """
from setuptools import setup
setup(name="made", py_modules=[], cffi_modules=["describe.py:ffi"])
""",
    "describe.py": """
from cffi import FFI
ffi = FFI()
ffi.cdef("long triple(long);")
ffi.set_source("made", "static long triple(long x) { return 3 * x; }")
""",
}
CYTHON = {
    "setup.py": """
from Cython.Build import cythonize
from setuptools import setup
setup(name="made", ext_modules=cythonize("made.pyx"))
""",
    "made.pyx": "def triple(long x):\n    return sum(x for _ in range(3))\n",
}
MYPYC = {
    "setup.py": """
from mypyc.build import mypycify
from setuptools import setup
setup(name="made", py_modules=[], ext_modules=mypycify(["made.py"]))
""",
    "made.py": "def triple(x: int) -> int:\n    return 3 * x\n",
}
PROJECTS = {"setuptools": BY_HAND, "cffi": CFFI, "Cython": CYTHON, "mypyc": MYPYC}


@pytest.mark.parametrize("tool", PROJECTS)
def test_pip_builds_an_extension(ourocc_command, pytestconfig, python, tmp_path, tool):
    if not pytestconfig.getoption("--ourocc"):
        pytest.skip("it takes too long interpreted; give --ourocc")
    (tmp_path / "project").mkdir()
    for name, text in PROJECTS[tool].items():
        (tmp_path / "project" / name).write_text(text)
    (tmp_path / "nothing").mkdir()  # as the PATH, so that no other compiler can help
    variables = {"CC": shlex.join(ourocc_command), "PATH": str(tmp_path / "nothing")}
    options = ["--no-index", "--no-deps", "--no-build-isolation", "--target", "."]
    command = [sys.executable, "-m", "pip", "install", "--quiet", *options, "./project"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | variables, check=True)
    output = python("""
        import made
        triple = getattr(made, "lib", made).triple
        try:
            triple("1")
        except TypeError:
            print(triple(14), made.__file__.endswith(".so"))
    """)
    assert output == "42 True\n"


def test_the_commands_work_in_an_isolated_build(tmp_path):
    """As pip isolates one: a `sitecustomize` on PYTHONPATH takes the packages off the path."""
    root = Path(__file__).parent.parent.parent
    venv.create(tmp_path / "venv", symlinks=True)
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "ours.pth").write_text(f"{root / 'src'}\n{Path(librt.__path__[0]).parent}\n")
    hiding = f"import sys; del sys.path[sys.path.index({str(packages)!r}) :]"
    (tmp_path / "sitecustomize.py").write_text(hiding)
    hidden = {"env": {"PYTHONPATH": str(tmp_path)}, "capture_output": True, "text": True}
    python = tmp_path / "venv/bin/python"
    assert "No module" in subprocess.run([python, "-c", "import ourocc"], **hidden).stderr
    for script in (root / "bin").iterdir():
        assert "ourocc" in subprocess.run([python, script, "--version"], **hidden).stdout
