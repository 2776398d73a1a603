import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import ourocc


@pytest.fixture
def python(tmp_path):
    """Runs a program in a fresh interpreter, which imports the same ourocc as the tests do."""

    def run(program, **variables):
        home = {"PYTHONPATH": str(Path(ourocc.__file__).parent.parent)}
        result = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(program)],
            cwd=tmp_path,
            env=os.environ | home | variables,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run
