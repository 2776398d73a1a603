"""Builds a CMake project and runs its tests. Arguments go to cmake, and after `--` to ctest."""

import os
import re
import subprocess
import sys
from pathlib import Path

from swarm_report import Case, build_failure, write

BUILD = "swarm-build"
LONGEST_PATTERN = 8000  # CMake's regular expressions must be small


def main() -> int:
    words = [*sys.argv[1:], "--"]
    for_cmake, for_ctest = words[: words.index("--")], words[words.index("--") + 1 : -1]
    reports, jobs = Path(os.environ["SWARM_JUNIT"]), str(len(os.sched_getaffinity(0)))
    reports.mkdir(exist_ok=True)
    for old in reports.glob("*.xml"):
        old.unlink()
    if status := subprocess.call(["cmake", "-S", ".", "-B", BUILD, *for_cmake]):
        return status
    build = subprocess.run(
        ["cmake", "--build", BUILD, "--parallel", jobs],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    print(build.stdout, flush=True)
    outcome = build_failure(build.stdout) if build.returncode else Case("", "(build)")
    write(str(reports / "build.xml"), [outcome])
    if build.returncode:
        return 1  # the programs that are there may be those of an earlier build
    command = ["ctest", "--test-dir", BUILD, "--output-on-failure", "--no-tests=error", *for_ctest]
    if listing := os.environ.get("SWARM_TESTS"):
        ids = Path(listing).read_text("utf-8").splitlines()
        names = [test[: len(test) // 2 - 1] for test in ids if test != "(build)"]  # NAME::NAME
        pattern = "|".join(re.sub(r"([][.*+?^$()|\\])", r"\\\1", name) for name in names)
        if 0 < len(pattern) < LONGEST_PATTERN:
            command += ["--tests-regex", f"^({pattern})$"]
    return subprocess.call([*command, "--output-junit", str(reports / "tests.xml")])


if __name__ == "__main__":
    sys.exit(main())
