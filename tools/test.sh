#!/bin/bash
# Installs the compiled package and the test tools into .venv, and runs the tests against it.
set -euo pipefail
cd "$(dirname "$0")/.."

python3 -m venv .venv
.venv/bin/pip install --quiet '.[dev]'
.venv/bin/pytest --quiet -n auto --ourocc=.venv/bin/ourocc "$@"
# Those imported the sources. The library's tests run again, importing what was installed.
.venv/bin/pytest --quiet -n auto --ourocc=.venv/bin/ourocc -o pythonpath=tests tests/library \
    --ignore=tests/library/test_extensions.py
.venv/bin/ourolab fuzz --cc .venv/bin/ourocc --seconds 60 --count 120
.venv/bin/ourolab fuzz-headers --seconds 10
