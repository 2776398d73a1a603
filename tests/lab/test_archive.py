"""Choosing Debian's packages, and summing up their builds."""

from ourolab.archive.command import cause_of, summary
from ourolab.archive.drawing import c_packages, drawn
from ourolab.process import Outcome


def test_only_small_packages_of_c_are_drawn():
    binaries = (
        "Package: libone1\nSource: one (1.0)\nDepends: libc6 (>= 2.4)\n\n"
        "Package: mixed\nDepends: libc6 (>= 2.4)\n\n"
        "Package: m\nSource: mixed\nDepends: libstdc++6\n"
        "\nPackage: big\nDepends: libc6 (>= 2.4)\n\nPackage: go\nDepends: libc6 (>= 2.4)\n"
    )
    sources = (
        "Package: one\nFiles:\n sum 10 a.dsc\n sum 99 a.tar\n\nPackage: mixed\n\nPackage: text\n\n"
        "Package: big\nFiles:\n sum 9999999 b.tar\n\nPackage: go\nBuild-Depends: a, golang-any\n"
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
