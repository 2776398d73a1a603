"""Compiles `ourocc` with mypyc, or leaves it interpreted where there is no C compiler.

OUROCC_BUILD=interpreted   installs the sources alone.
OUROCC_BUILD=self          needs no C compiler: ourocc compiles itself.
OUROCC_BUILD=separate      makes one library a module, for tools/devbuild.py.
OUROCC_OPT=0..3            is the C compiler's optimisation level (default 2).
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from glob import glob
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_ext import build_ext

MODE = os.environ.get("OUROCC_BUILD", "whole")
# These run before the library is loaded.
INTERPRETED = {"src/ourocc/__init__.py", "src/ourocc/__main__.py", "src/ourocc/launch.py"}
# These are for Python's programmers, who want docstrings, signatures and tracebacks.
INTERPRETED |= set(glob("src/ourocc/library/*.py"))
# These do little but call the kernel.
INTERPRETED |= set(glob("src/ourocc/server/*.py"))
JOBS = int(os.environ.get("OUROCC_JOBS", len(os.sched_getaffinity(0))))
BATCH_BYTES = 3 << 20
MACHINE = os.uname().machine
# pip runs this file twice to learn what it needs and provides, before it builds.
ONLY_DESCRIBES = bool({"egg_info", "dist_info", "sdist"} & set(sys.argv)) and not any(
    word.startswith(("bdist", "build", "install")) for word in sys.argv[1:]
)
# By section: functions that run once, and those that only convert Python's objects for another.
GLUE = {
    "startup": r"char CPyDef_\w+_top_level__\(|static int CPyExec_|PyObject \*CPyInit\w+\(",
    "unlikely": r"PyObject \*CPyPy\w+\(|\w+_[gs]et_\w+\(\w+ \*self, .*closure",
}


def can_build(*flags):
    """Whether the C compiler, given `flags`, can make a Python extension."""
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe.c").write_text("#include <Python.h>\nint probe;\n")
        include = "-I" + sysconfig.get_path("include")
        command = [*compiler, include, "-shared", "-fPIC", *flags, "probe.c", "-o", "probe.so"]
        try:
            return subprocess.run(command, cwd=folder, capture_output=True).returncode == 0
        except OSError:
            return False


def mend_incremental_cache():
    """mypyc 2.5 leaves `bitmap_attrs` out of its cache, and then fails on the second build."""
    from mypyc.ir.class_ir import ClassIR

    save, load = ClassIR.serialize, ClassIR.deserialize

    def load_whole(data, context):
        loaded = load(data, context)
        loaded.bitmap_attrs = data.get("bitmap_attrs", [])
        return loaded

    ClassIR.serialize = lambda self: save(self) | {"bitmap_attrs": self.bitmap_attrs}
    ClassIR.deserialize = staticmethod(load_whole)


def mark_error_paths():
    """Returns a header that says that mypyc's ways out by an exception are cold.

    They are most of the code. The C compiler then moves them away from the rest.
    """
    names = "CPy_AddTraceback CPy_AttributeError CPy_LargeIndexError CPy_TypeError"
    names += " CPy_TypeErrorTraceback CPyError_OutOfMemory"
    marks = [f"__typeof__({name}) {name} __attribute__((cold));\n" for name in names.split()]
    path = Path("build/c/cold.h")
    path.write_text("#include <CPy.h>\n" + "".join(marks))
    return str(path)


def in_batches(sources):
    """Join the modules' files, so that headers are read seldom and neighbours can be inlined.

    Glue is a third of the code and little of the run time. So it is only lightly optimised, and
    lies apart, which leaves a command fewer pages to map.
    """
    start = '#if __OPTIMIZE__\n#define GLUE(to) __attribute__((optimize("Og"), section(to)))\n'
    start += "#else\n#define GLUE(to)\n#endif\n"
    batches = [start]
    for source in sorted(source for source in sources if "__native" in source):
        if len(batches[-1]) >= BATCH_BYTES:
            batches.append(start)
        text = Path(source).read_text()
        for section, head in GLUE.items():
            text = re.sub(f"(?m)^(?={head})(?!.*;$)", f'GLUE(".text.{section}") ', text)
        batches[-1] += text
    paths = [f"build/c/batch{number}.c" for number in range(len(batches))]
    for path, text in zip(paths, batches, strict=True):
        Path(path).write_text(text)
    return paths + [source for source in sources if "__native" not in source]


def join_stubs(stubs):
    """Python looks for a file for each module, but a folder's files can be copies of one."""
    folders = {}
    for stub in stubs:
        if not stub.name.endswith(".__init__"):
            folders.setdefault(stub.name.rpartition(".")[0], []).append(stub)
    for folder, members in folders.items():
        text = "".join(Path(stub.sources[0]).read_text() for stub in members)
        path = Path(f"build/c/stubs.{folder}.c")
        path.write_text(re.sub(r".*PyInit___init__\(void\).*", "", text))  # for Windows
        for stub in members:
            stub.sources = [str(path)]


def ourocc_from(folder):
    start = f"import sys; sys.path.insert(0, {os.path.abspath(folder)!r}); import ourocc.__main__"
    return [sys.executable, "-c", start]


def use_ourocc_from(folder):
    """Make the package in `folder` the C compiler, and return its command."""
    command = ourocc_from(folder)
    os.environ.update(CC=shlex.join(command), LDSHARED=shlex.join([*command, "-shared"]))
    return command


def bootstrap(libraries):
    """Interpreted, ourocc builds just enough of itself, unoptimised, to do the real build."""
    stage = Path("build/stage1")
    shutil.rmtree(stage, ignore_errors=True)
    shutil.copytree("src/ourocc", stage / "ourocc")
    command = [*use_ourocc_from("src"), "-shared", "-fPIC", "-fwrapv", "-DNDEBUG", f"--jobs={JOBS}"]
    for library in libraries:
        if library.name in ("ourocc__mypyc", "ourocc.driver.main"):
            folders = [*library.include_dirs, sysconfig.get_path("include")]
            output = stage / (
                library.name.replace(".", "/") + sysconfig.get_config_var("EXT_SUFFIX")
            )
            options = ["-w", "-o", output, *["-I" + folder for folder in folders]]
            subprocess.run([*command, *options, *library.sources], check=True)
    use_ourocc_from(stage)


def extensions():
    if ONLY_DESCRIBES:
        return []
    if MODE == "self":
        use_ourocc_from("src")
        if not can_build():
            sys.exit("ourocc: this build needs Python's headers and the C library's.")
    elif MODE == "interpreted" or not can_build():
        print("ourocc: installing interpreted, which is many times slower.", file=sys.stderr)
        advice = "Python's headers and a C compiler, or OUROCC_BUILD=self, give the fast build."
        print("ourocc:", advice, file=sys.stderr)
        return []
    from mypyc.build import mypycify

    if MODE == "separate":
        mend_incremental_cache()
    modules = sorted(set(glob("src/ourocc/**/*.py", recursive=True)) - INTERPRETED)
    found = mypycify(
        modules,
        opt_level=os.environ.get("OUROCC_OPT", "2"),
        debug_level="0",
        multi_file=MODE != "separate",
        separate=MODE == "separate",
        group_name=None if MODE == "separate" else "ourocc",
        include_runtime_files=False,
        target_dir="build/c",
    )
    flags = ["-Wno-error", "-fno-plt"]
    # Link-time optimisation inlines the small accessors that every module calls.
    if MODE != "separate" and can_build("-flto=auto"):
        flags += ["-flto=auto", "--param=max-inline-insns-auto=30", "-include", mark_error_paths()]
    libraries = [each for each in found if each.name.endswith("__mypyc")]
    for library in libraries:
        library.extra_link_args = library.extra_compile_args = library.extra_compile_args + flags
    if MODE != "separate":
        libraries[0].sources = in_batches(libraries[0].sources)
        # The rest are one-function stubs that forward each import to the library.
        join_stubs(each for each in found if each not in libraries)
    return found


class ParallelBuild(build_ext):
    """setuptools compiles a library's files in turn, all of them, and anew for each library."""

    def run(self):
        if MODE == "self":
            bootstrap(self.extensions)
        super().run()

    def build_extensions(self):
        owners = {source: library for library in self.extensions for source in library.sources}
        compile_files = self.compiler.compile

        def compile_if_stale(source):
            library = owners[source]
            [target] = self.compiler.object_filenames([source], output_dir=self.build_temp)
            is_runtime = MODE == "separate" and "__native" not in source
            inputs = [source] if is_runtime else [source, *library.depends]
            newest = max(os.path.getmtime(path) for path in inputs if os.path.exists(path))
            if not os.path.exists(target) or os.path.getmtime(target) <= newest:
                compile_files(
                    [source],
                    output_dir=self.build_temp,
                    include_dirs=library.include_dirs,
                    extra_postargs=library.extra_compile_args,
                )
            return target

        with ThreadPoolExecutor(JOBS) as pool:
            objects = dict(zip(owners, pool.map(compile_if_stale, owners), strict=True))
        self.compiler.compile = lambda sources, **_: [objects[source] for source in sources]
        super().build_extensions()


class Launchers(Distribution().get_command_class("build_scripts")):
    """Puts launch.c in each script's place, on a machine that ourocc can compile for."""

    def run(self):
        self.force = True
        super().run()
        if MACHINE not in ("x86_64", "i686", "aarch64", "riscv64"):
            return
        folder = Path(self.build_dir)
        shutil.copy(folder / "ourocc", folder / "ourocc-script")
        options = "-Os -s -static -nostdlib -ffreestanding -fno-pie -fno-stack-protector".split()
        options += ["-Wl,-z,noseparate-code", f"--target={MACHINE}-linux-gnu"]
        command = [*ourocc_from("src"), *options, "src/ourocc/launch.c", "-o", folder / "ourocc"]
        subprocess.run(command, check=True)
        for name in {Path(script).name for script in self.scripts} - {"ourocc"}:
            shutil.copy(folder / "ourocc", folder / name)


class ForOneMachine(Distribution):
    def has_ext_modules(self):
        return True  # even interpreted, because of the launchers


setup(
    ext_modules=extensions(),
    distclass=ForOneMachine,
    cmdclass={"build_ext": ParallelBuild, "build_scripts": Launchers},
)
