#!/bin/bash
# Builds a manylinux_2_17 wheel for this processor into wheels/, for each version of Python:
#     tools/wheels.sh [3.11 3.12 ...]
# It needs GCC and micromamba. The Pythons and the C library are conda-forge's.
set -euo pipefail
cd "$(dirname "$0")/.."
machine=$(uname -m) work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for version in ${@:-3.11 3.12 3.13 3.14}; do
    python=$work/$version/bin/python
    micromamba create --quiet --yes --prefix "$work/$version" --channel conda-forge \
        "python=$version" pip "sysroot_linux-${machine#x86_}=2.17"
    "$python" -m pip install --quiet auditwheel patchelf
    mkdir "$work/$version/tree" && git archive HEAD | tar -x -C "$work/$version/tree"
    sysroot=$(echo "$work/$version"/*-conda-linux-gnu/sysroot)
    compiler="gcc --sysroot=$sysroot -B$sysroot/usr/lib64 -L$sysroot/usr/lib64"
    CC=$compiler LDSHARED="$compiler -shared -s" "$python" -m pip wheel --quiet --no-deps \
        --wheel-dir "$work/$version/built" "$work/$version/tree"
    PATH=$work/$version/bin:$PATH auditwheel repair --plat "manylinux_2_17_$machine" \
        --wheel-dir wheels "$work/$version"/built/*.whl
done
