"""Build the compiler for development, recompiling only the modules that changed.

The sources are copied to build/O<level> and compiled there, so that a stale library can never
shadow an edit under src/. The command is then build/O<level>/bin/ourocc.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def mirror(source: Path, copy: Path) -> None:
    """Make `copy` hold the files of `source`, leaving alone those that it has already."""
    wanted = {
        path.relative_to(source)
        for path in source.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    for name in wanted:
        content = (source / name).read_bytes()
        if not (copy / name).exists() or (copy / name).read_bytes() != content:
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(content)
    for path in [path for path in copy.rglob("*") if path.is_file()]:
        name = path.relative_to(copy)
        if path.suffix == ".so":
            module = path.name.partition(".")[0].removesuffix("__mypyc")
            is_package = (source / name.with_name(module)).is_dir()
            if is_package or name.with_name(module + ".py") in wanted:
                continue
        if name not in wanted and path.suffix != ".pyc":
            path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-O", dest="level", choices="012", default="1", help="C optimisation")
    parser.add_argument("-j", dest="jobs", default="1", help="C compilers to run at once")
    parser.add_argument("--whole", action="store_true", help="as pip builds it, in build/whole")
    arguments = parser.parse_args()
    folder = ROOT / "build" / ("whole" if arguments.whole else f"O{arguments.level}")
    mirror(ROOT / "src/ourocc", folder / "src/ourocc")
    shutil.copy(ROOT / "setup.py", folder)
    (folder / "setup.cfg").write_text("[options]\npackage_dir =\n    =src\n")
    (folder / "mypy.ini").write_text("[mypy]\nmypy_path = src\n")
    environment = os.environ | {"OUROCC_JOBS": arguments.jobs}
    if not arguments.whole:
        environment |= {"OUROCC_BUILD": "separate", "OUROCC_OPT": arguments.level}
    if shutil.which("ccache") and "CC" not in environment:
        environment["CC"] = "ccache cc"
    command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
    if subprocess.run(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL).returncode:
        # mypyc's cache can go wrong when a class gains attributes, so try once more without it.
        shutil.rmtree(folder / ".mypy_cache", ignore_errors=True)
        if subprocess.run(command, cwd=folder, env=environment).returncode != 0:
            sys.exit(1)
    (folder / "bin").mkdir(exist_ok=True)
    for script in (ROOT / "bin").iterdir():
        body = script.read_text().partition("\n")[2]
        prologue = f"#!{sys.executable}\nimport sys\nsys.path[0] = {str(folder / 'src')!r}\n"
        (folder / "bin" / script.name).write_text(prologue + body)
        (folder / "bin" / script.name).chmod(0o755)
    print(folder / "bin/ourocc")


if __name__ == "__main__":
    main()
