"""ccache and distcc, which spread a build over time and over machines."""

import os
import shlex
import shutil
import subprocess

import pytest

FLAGS = "-O2 -Wall -MMD -c twice.c"


@pytest.fixture
def shell(ourocc_command, tmp_path):
    """Runs a script with `ourocc` on its path, only loopback, and processes that end with it."""
    isolated = "bwrap --unshare-all --as-pid-1 --uid 65534 --dev-bind / / --proc /proc".split()
    if not shutil.which("bwrap") or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("this needs a working bwrap")
    (tmp_path / "ourocc").write_text(f'#!/bin/sh\nexec {shlex.join(ourocc_command)} "$@"\n')
    (tmp_path / "ourocc").chmod(0o755)
    (tmp_path / "factor.h").write_text("#define FACTOR 2\n")
    source = '#include "factor.h"\nint twice(int x) { int idle; return FACTOR * x; }\n'
    (tmp_path / "twice.c").write_text(source)

    def run(program, script):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": str(tmp_path)}
        command = [*isolated, "bash", "-exc", script + "\nexit"]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=60
        )
        assert done.returncode == 0, done.stderr
        return done

    return run


def test_ccache_replays_a_compilation_until_a_header_changes(shell):
    script = f"""
    export CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime
    ourocc {FLAGS} -w -o direct.o
    ccache ourocc {FLAGS}; rm twice.o twice.d
    ccache ourocc {FLAGS}; cmp twice.o direct.o; grep factor.h twice.d
    echo '#define FACTOR 3' > factor.h
    ccache ourocc {FLAGS}; if cmp twice.o direct.o; then exit 1; fi
    ccache --print-stats
    """
    done = shell("ccache", script)
    assert {"direct_cache_hit\t1", "cache_miss\t2"} <= set(done.stdout.splitlines())
    assert done.stderr.count("unused variable") == 3


def test_distcc_compiles_on_a_server(shell):
    script = f"""
    echo $PWD/ourocc > allowed
    DISTCC_CMDLIST=$PWD/allowed distccd --daemon --listen 127.0.0.1 --allow 127.0.0.1 --jobs 1
    DISTCC_HOSTS=127.0.0.1 DISTCC_FALLBACK=0 distcc ourocc {FLAGS}
    ourocc {FLAGS} -o direct.o; cmp twice.o direct.o
    """
    assert "unused variable" in shell("distccd", script).stderr
