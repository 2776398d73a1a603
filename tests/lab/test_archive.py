"""Choosing Debian's packages, and summing up their builds."""

from ourolab.archive.command import cause_of, summary
from ourolab.archive.distributions import build_variables
from ourolab.archive.drawing import c_packages, drawn
from ourolab.process import Outcome


def test_only_small_packages_of_c_are_drawn():
    binaries = "".join(
        f"Package: {name}\nDepends: libc6 (>= 2.4)\n\n"
        for name in ("libone1\nSource: one (1.0)", "mixed", "big", "go", "cross", "app")
    )
    binaries += "Package: m\nSource: mixed\nDepends: libstdc++6\n\n"
    binaries += "Package: a\nSource: app\nDepends: libobjc4\n"
    sources = (
        "Package: one\nChecksums-Sha256:\n sum 10 a.dsc\n sum 99 a.tar\n\n"
        "Package: mixed\n\nPackage: text\n\nPackage: app\n\n"
        "Package: big\nChecksums-Sha256:\n sum 9999999 b.tar\n\n"
        "Package: go\nBuild-Depends: a, golang-any\n\n"
        "Package: cross\nBuild-Depends: binutils-source (>= 2)\n"
    )
    assert c_packages(binaries, sources) == {"one"}


def test_a_new_package_does_not_reorder_the_rest():
    names = set("abcdefgh")
    assert [name for name in drawn(names | {"new"}, 1) if name != "new"] == drawn(names, 1)
    assert drawn(names, 1) != drawn(names, 2)


def test_failures_are_grouped_by_cause():
    log = (
        b"Error 1\nsrc/a.c:3:9: error: no such thing\n\ttail -v -n +0 config.log\nourocc: error: x"
    )
    cause = cause_of(Outcome(2, False, log, "", 0, 0))
    verdicts = [
        ("a", "failed"),
        ("b", "failed"),
        ("c", "failed"),
        ("d", "skipped"),
        ("c", "passed"),
    ]
    text = summary([{"package": name, "verdict": v, "cause": cause} for name, v in verdicts])
    assert "Of 3 packages that GCC builds, 1 pass; 0 did" in text
    assert text.endswith("2  error: no such thing  (a, b)")


def test_the_last_fifty_count_only_first_tries_that_gcc_builds():
    verdicts = [(f"p{n}", "failed" if n in (0, 3) else "passed") for n in range(52)]
    verdicts += [("p3", "passed"), ("p0", "passed"), ("other", "skipped")]
    text = summary([{"package": name, "verdict": v, "cause": ""} for name, v in verdicts])
    assert "52 pass; 50 did" in text and "Of the last 50, 49 passed" in text


def test_each_distribution_has_its_own_verdict():
    results = [
        {"package": "a", "distribution": name, "verdict": verdict, "cause": "why"}
        for name, verdict in [("arch", "failed"), ("alpine", "passed")]
    ]
    assert summary(results).endswith("1  why  (a@arch)")
    assert "-Os" in build_variables("alpine", "")["DEB_CFLAGS_SET"]
    assert "DEB_CFLAGS_SET" not in build_variables("", "-O3")


def test_a_compiler_s_crash_outranks_the_link_that_misses_its_object():
    log = b"make: *** [Makefile:1: a.o] Segmentation fault\nourocc: error: undefined reference"
    assert cause_of(Outcome(2, False, log, "", 0, 0)).endswith("Segmentation fault")
