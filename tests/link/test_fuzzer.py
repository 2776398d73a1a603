"""The linker's fuzzer agrees with GNU ld, and would tell if it did not."""

import subprocess

import pytest

links = pytest.importorskip("ourolab.fuzz.links")


@pytest.mark.parametrize("seed", range(3))
def test_chance_links_agree(cross, ourocc_command, tmp_path, seed):
    assert links.try_seed(seed, ourocc_command, cross.prefix.split("-")[0], tmp_path) is None


def test_a_faulty_linker_is_caught_and_its_case_reduced(gcc, tmp_path):
    faulty = ["sh", "-c", 'shift; exec gcc "$@" -Wl,--entry=0', "-"]
    assert links.try_seed(3, faulty, "x86_64", tmp_path).startswith("the program fails")
    assert [path.name for path in tmp_path.glob("*.c") if "own" in path.read_text()] == []
    shown = subprocess.run([tmp_path / "repeat.sh"], capture_output=True, text=True).stdout
    assert "main\nstatus 0\n== ours\nstatus 139" in shown
