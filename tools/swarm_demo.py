"""Plants faults in a copy of ourocc, and has ouroswarm mend them through `ourolab test`.

No model is used. The worker is this file, which knows the mend for each failing test; its first
try at one of them breaks something else, for the gate to refuse.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# The test that finds it: what is right, and what is planted.
FAULTS = {
    "cleanup_attribute.c": (
        'cleanup = find_attribute(symbol.attributes, "cleanup")',
        'cleanup = find_attribute(symbol.attributes, "clean_up")',
    ),
    "generic_selection.c": ('"_Generic"', '"_Generik"'),
    "pp_va_opt.c": ('"__VA_OPT__")', '"__VA_OPTION__")'),
}
BYSTANDERS = ["bool_conversion.c"]


def holders(root, text):
    return [path for path in (root / "src/ourocc").rglob("*.py") if text in path.read_text()]


def replace(root, old, new):
    for path in holders(root, old):
        path.write_text(path.read_text().replace(old, new))


def work():
    is_first_try = "## Earlier attempts" not in sys.stdin.read()
    targets = Path(os.environ["SWARM_TESTS"]).read_text()
    for test, (right, wrong) in FAULTS.items():
        if test in targets:
            replace(Path(), wrong, right)
            if is_first_try and test == "pp_va_opt.c":
                replace(Path(), '"_Bool"', '"_Boole"')


def plant(root, project):
    skip = shutil.ignore_patterns("__pycache__", "*.so")
    for package in "ourocc", "ourolab":
        shutil.copytree(project / "src" / package, root / "src" / package, ignore=skip)
    (root / "tests").mkdir()
    for test in [*FAULTS, *BYSTANDERS]:
        shutil.copy(project / "tests/cases/run" / test, root / "tests")
    for right, wrong in FAULTS.values():
        replace(root, right, wrong)
    shutil.copy(__file__, root / "worker.py")
    test = (
        'PYTHONPATH=$PWD/src python3 "$SWARM_TOOLS/run_ourolab.py" python3 -m ourolab test tests'
        " --levels 0 --timeout 60 --cc 'python3 -m ourocc'"
    )
    (root / "swarm.toml").write_text(
        f'test = {json.dumps(test)}\nworker = "python3 worker.py --work"\nworkers = 3\n'
        'protected = ["tests/", "src/ourolab/"]\n'
    )
    git = ["git", "-c", "user.name=demo", "-c", "user.email=demo@localhost"]
    for words in ["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "Plant three faults"]:
        subprocess.run([*git, *words], cwd=root, check=True)


def main():
    project = Path(__file__).resolve().parents[1]
    root = Path(tempfile.mkdtemp(prefix="ouroswarm-demo-"))
    plant(root, project)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(project / "src")}
    for command in "run", "status", "report":
        words = [sys.executable, "-m", "ouroswarm", command]
        if status := subprocess.run(words, cwd=root, env=environment).returncode:
            sys.exit(status)
    difference = ["diff", "-r", "-x", "__pycache__", "-x", "*.so"]
    subprocess.run([*difference, project / "src/ourocc", root / "src/ourocc"], check=True)
    print(f"The mended copy, in {root}, is the same as the original.")


if __name__ == "__main__":
    work() if sys.argv[1:] == ["--work"] else main()
