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


def install_commands(folder: Path, sources: Path) -> None:
    """As pip does: a launcher under each name, and the script that they all run."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    script = folder / "ourocc-script"
    body = (ROOT / "bin/ourocc").read_text().partition("\n")[2]
    script.write_text(
        f"#!{sys.executable}\nimport sys\nsys.path.insert(0, {str(sources)!r})\n{body}"
    )
    script.chmod(0o755)
    options = "-Os -static -nostdlib -ffreestanding -fno-pie -fno-stack-protector".split()
    options += [f"--target={os.uname().machine}-linux-gnu", "-o", str(folder / "ourocc")]
    subprocess.run([script, "ourocc", *options, sources / "ourocc/launch.c"], check=True)
    for name in {path.name for path in (ROOT / "bin").iterdir()} - {"ourocc"}:
        shutil.copy(folder / "ourocc", folder / name)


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
    install_commands(folder / "bin", folder / "src")
    print(folder / "bin/ourocc")


if __name__ == "__main__":
    main()
