import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("filetests")

SOURCES = Path(__file__).parent.parent / "src"

sys.setrecursionlimit(100_000)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--update-data", action="store_true", help="rewrite [out] in .test files")
    parser.addoption("--ourocc", help="the command to test, in place of the interpreted sources")


def pytest_configure(config):
    from filetests import Case

    Case.update = config.getoption("--update-data")


@pytest.fixture(scope="session")
def interpreted_command():
    start = f"import sys; sys.path[0] = {str(SOURCES)!r}; import ourocc.__main__"
    return [sys.executable, "-c", start]


@pytest.fixture(scope="session")
def ourocc_command(pytestconfig, interpreted_command):
    chosen = shlex.split(pytestconfig.getoption("--ourocc") or "")
    if chosen and os.sep in chosen[0]:
        chosen[0] = os.path.abspath(chosen[0])
    return chosen or interpreted_command


@pytest.fixture
def ourocc(ourocc_command, tmp_path):
    """Runs the command in `tmp_path`, and checks its exit status unless that is None."""

    def run(*arguments, status=0, **options):
        result = subprocess.run(
            [*ourocc_command, *map(str, arguments)],
            cwd=tmp_path,
            capture_output=True,
            errors="surrogateescape",
            timeout=300,
            **options,
        )
        assert status is None or result.returncode == status, result.stdout + result.stderr
        return result

    return run
