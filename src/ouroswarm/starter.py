"""The swarm.toml that `ouroswarm init` writes, from what it finds in the checkout."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ouroswarm.checkout import Checkout
from ouroswarm.toolchains import is_environment

Settings = dict[str, str | list[str]]

_PYTHON_TEST = re.compile(r"(.*/)?(test_[^/]*|[^/]*_test|conftest)\.py")
_SCRIPT_TEST = re.compile(r"(.*/)?((__tests__|tests?)/.*|[^/]*[._-](test|spec))\.[cm]?[jt]sx?")
_CODE = re.compile(r".*\.(py|pyx|[cm]?[jt]sx?|c|cc|cpp|h|hpp|rs)")
_NODE_RUNNER = re.compile(
    r"(?:^|[ /])(jest|react-scripts test|vitest|mocha|node .*--test)\b[^&|;]*$"
)
_AGENTS = {
    "custom": """\
# Runs in its own worktree with the prompt on stdin; what it leaves there is its patch.
worker = "my-agent"
env = []  # the variables that it needs, such as its key
""",
    "claude-code": """\
preset = "claude-code"
env = ["ANTHROPIC_API_KEY"]
worker_dollars = 5
budget = 100
""",
    "codex": """\
preset = "codex"
env = ["CODEX_API_KEY"]
worker_dollars = 5
budget = 100
# Fill in your model's dollars for a million tokens:
# prices = { input = 0.0, cached_input = 0.0, output = 0.0 }
""",
}
_REMARKS = {
    "custom": "Writes JUnit XML to $SWARM_JUNIT; may run only the ids in the file $SWARM_TESTS.",
    "ourolab": "Name your suites or folders of C, and the compiler as it is run from the worktree.",
    "ctest": "Options for cmake may follow; then `--`, and options for ctest.",
}


class Files:
    """Those of the checkout that are committed, or could be."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout, self.root = checkout, checkout.root
        self.paths = checkout.git.listing("ls-files", "-z")
        for path in checkout.untracked(ignored=False):
            if not path.endswith("node_modules/") and not is_environment(self.root / path):
                words = "ls-files", "-z", "--others", "--exclude-standard", f":(literal){path}"
                self.paths += checkout.git.listing(*words) if path.endswith("/") else [path]

    def text(self, path: str) -> str:
        with suppress(OSError):
            return (self.root / path).read_text("utf-8-sig", "replace")
        return ""

    def named(self, name: str) -> list[str]:
        return [path for path in self.paths if os.path.basename(path) == name]

    def package(self, path: str) -> dict[str, Any]:
        with suppress(ValueError):
            if isinstance(package := json.loads(self.text(path)), dict):
                return package
        return {}

    def test_data(self, is_test: Callable[[str], object]) -> list[str]:
        """Files beside no usual name: those that tests mention, and other code does not."""
        words: dict[bool, set[str]] = {True: set(), False: set()}
        code = list(filter(_CODE.fullmatch, self.paths))
        for name in code:
            for quoted in re.findall(r"""["'`]([\w./*-]+)["'`]""", self.text(name)):
                words[bool(is_test(name))].update(quoted.split("/"))
        only = words[True] - words[False]
        holds_code = {parent for name in code for parent in Path(name).parents}
        holds_tests = {Path(), *(Path(name).parent for name in filter(is_test, code))}
        found = set()
        for path in (Path(name) for name in self.paths if not _CODE.fullmatch(name)):
            # The outermost folder of data alone, or else the file, which must lie beside tests.
            top = [path, *(each for each in path.parents if each not in holds_code)][-1]
            is_named = top.name in only or path.suffix and path.name in only
            if is_named and top.parent in holds_tests and top.name not in words[False]:
                found.add(f"/{top}" + "/" * (top != path))
        return sorted(path for path in found if not re.search(r"/(tests?|__tests__)/", path))


def _custom(files: Files) -> Settings:
    return {"test": "python3 tests/judge.py"}


def _ourolab(files: Files) -> Settings:
    test = 'python3 "$SWARM_TOOLS/run_ourolab.py" ourolab test tests/cases/run'
    return {
        "test": test + ' --cc "env PYTHONPATH=$PWD/src python3 -m ourocc"',
        "protected": ["baselines/", "src/ourolab/"],
        "test_env": ["OUROLAB_CACHE"],
    }


def _pytest(files: Files) -> Settings:
    own = [name for name in (".venv", "venv", "env") if is_environment(files.root / name)]
    own = [name for name in own if any((files.root / name).glob("lib/*/site-packages/pytest"))]
    python = f"{own[0]}/bin/python" if own else "python3"
    settings: Settings = {"test": f'{python} "$SWARM_TOOLS/run_pytest.py" -q'}
    if re.search(r"ext_modules|cffi_modules", files.text("setup.py")):
        settings |= {"setup": f"{python} setup.py -q build_ext --inplace"}
    # A folder that holds tests and no other code, whatever its name, is the tests' own.
    code = [Path(path) for path in files.paths if path.endswith(".py") and "__init__" not in path]
    folders = {path.parent for path in code if _PYTHON_TEST.fullmatch(str(path))}
    folders -= {up for path in code if not _PYTHON_TEST.fullmatch(str(path)) for up in path.parents}
    names = [f"/{each}/" for each in sorted(folders - {Path()}) if folders.isdisjoint(each.parents)]
    names = [name for name in names if not re.search("/tests?/", name)]
    return settings | {"protected": names + files.test_data(_PYTHON_TEST.fullmatch)}


def _ctest(files: Files) -> Settings:
    switch = r"\w*(?:BUILD|ENABLE|WITH)_TEST(?:S|ING)?|(?!NO|SKIP|DISABLE|WITHOUT)[^\W_]+_TESTS"
    pattern = rf"(?i)\boption\s*\(\s*({switch})\s"
    options = [f" -D{name}=ON" for name in re.findall(pattern, files.text("CMakeLists.txt"))]
    return {
        "test": 'python3 "$SWARM_TOOLS/run_ctest.py"' + "".join(dict.fromkeys(options)),
        "cache": ["/swarm-build/"],
        # They say what each test runs, and what counts as a pass.
        "protected": ["CMakeLists.txt", "*.cmake", "CMakePresets.json"],
    }


def _cargo(files: Files) -> Settings:
    return {
        "test": 'python3 "$SWARM_TOOLS/run_cargo.py" --workspace',
        "cache": ["/target/"],
        "protected": files.test_data(lambda path: "tests/" in path),
    }


def _node(files: Files) -> Settings:
    top = files.package("package.json")
    members = [files.package(path) for path in files.named("package.json") if "/" in path]
    runner, command = "node", "node --test"
    if script := _test_script(top):
        runner, command = script[1], f"npm run -s {script[0]} --"
    elif top.get("workspaces") and (scripts := list(filter(None, map(_test_script, members)))):
        name, runner = max(scripts, key=scripts.count)
        command = f"npm run -s {name} --workspaces --if-present --"
    elif "jest" in top or "jest" in top.get("devDependencies", {}):
        runner, command = "jest", "npx --no-install jest"
    jest = " --ci --coverage=false --watchAll=false --bail=0 --passWithNoTests"
    jest += ' --cacheDirectory="$PWD/.swarm-cache"'
    tests = {
        "jest": f'{command}{jest} --reporters=default --reporters="$SWARM_TOOLS/jest_reporter.cjs"',
        "node": 'NODE_OPTIONS="--test-reporter=$SWARM_TOOLS/node_reporter.mjs" ' + command,
        "vitest": f'{command} --run --reporter=junit --outputFile="$SWARM_JUNIT"',
        "mocha": f'{command} --reporter=xunit --reporter-option output="$SWARM_JUNIT"',
    }
    settings: Settings = {"test": tests[runner].removesuffix(" --")}
    cache = ["/.swarm-cache/"] * (runner == "jest")
    if "build" in top.get("scripts", {}) and (built := _built_folders(files)):
        settings["setup"] = "npm run -s build"
        cache += [*built, "*.tsbuildinfo"]
    if cache:
        settings["cache"] = cache
    return settings | {"protected": files.test_data(_SCRIPT_TEST.fullmatch)}


def _test_script(package: dict[str, Any]) -> tuple[str, str] | None:
    """A script that ends by starting a test runner, which so gets our options; and the runner."""
    scripts = package.get("scripts", {})
    for name in sorted(scripts, key=lambda name: (name != "test", "test" not in name, len(name))):
        is_unfit = re.search("watch|--test-reporter", name + scripts[name])
        if not is_unfit and (found := _NODE_RUNNER.search(scripts[name])):
            return name, found[1].split()[0].replace("react-scripts", "jest")
    return None


def _built_folders(files: Files) -> list[str]:
    """Where packages start in a file that is not committed, and that tests may load."""
    tests = "".join(map(files.text, filter(_SCRIPT_TEST.fullmatch, files.paths)))
    found = set()
    for path in files.named("package.json"):
        package, home = files.package(path), os.path.dirname(path)
        entries = json.dumps([package.get("main"), package.get("exports")])
        for folder in set(re.findall(r'"(?:\./)?([\w-]+)/', entries)):
            start = os.path.join(home, folder, "")
            is_loaded = home or re.search(rf"""/{folder}\b|["']\.\./?["']""", tests)
            if is_loaded and not any(each.startswith(start) for each in files.paths):
                found.add(f"/{start}")
    return sorted(found)


_TESTS = {
    "custom": _custom,
    "pytest": _pytest,
    "ctest": _ctest,
    "node": _node,
    "cargo": _cargo,
    "ourolab": _ourolab,
}


def _detected(files: Files) -> str:
    has_python_tests = any(map(_PYTHON_TEST.fullmatch, files.paths))
    is_python = not {"pyproject.toml", "setup.py"}.isdisjoint(files.paths)
    signs = {
        "pytest": is_python and has_python_tests,
        "cargo": "Cargo.toml" in files.paths,
        "ctest": "CMakeLists.txt" in files.paths,
        "node": "package.json" in files.paths,
    }
    fallback = "pytest" if has_python_tests else "custom"
    return next((name for name, is_so in signs.items() if is_so), fallback)


def _toml(value: str | list[str]) -> str:
    is_plain = isinstance(value, str) and '"' in value and "'" not in value
    return f"'{value}'" if is_plain else json.dumps(value, ensure_ascii=False)


def settings(checkout: Checkout, tests: str | None, agent: str) -> tuple[str, str]:
    """What runs the tests, which is found out unless it is given; and the file's text."""
    files = Files(checkout)
    tests = tests or _detected(files)
    chosen = {"protected": [], **_TESTS[tests](files)}
    protected = chosen.pop("protected")
    branch = checkout.current_branch()
    if branch and checkout.default_branch() not in ("", branch):
        chosen["branch"] = branch
    lines = [f"# {_REMARKS[tests]}"] if tests in _REMARKS else []
    lines += [f"{name} = {_toml(value)}" for name, value in chosen.items()]
    lines += ["# Beside the usual tests, their data and the settings of test tools."]
    lines += [f"protected = {_toml(protected)}", ""]
    return tests, "\n".join([*lines, f"{_AGENTS[agent]}workers = 4\nworker_seconds = 1500\n"])
