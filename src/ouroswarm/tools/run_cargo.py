"""Runs `cargo test`, whose stable releases write no JUnit XML. Arguments go to cargo."""

import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator

from swarm_report import Case, build_failure, write

PROGRAM = re.compile(r"(?m)^ +(?:Running (?:unittests )?(\S+) \(.*/(.*)-\w+\)|(Doc-tests .*))$")
RESULT = re.compile(r"(?m)^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (\w+)")
OUTPUT = re.compile(r"(?ms)^---- ([^\n]+) stdout ----\n(.*?)(?=^---- |^failures:$)")
OUTCOMES = {"ok": "", "FAILED": "failure", "ignored": "skipped"}


def cargo(*words: str) -> subprocess.CompletedProcess[str]:
    # With one thread, what a test's children print comes between its name and its result.
    variables = {"RUST_TEST_THREADS": str(max(2, len(os.sched_getaffinity(0)))), **os.environ}
    done = subprocess.run(
        ["cargo", "test", "--offline", "--color=never", *words, *sys.argv[1:]],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        env=variables,
    )
    print(done.stdout, flush=True)
    return done


def cases(output: str) -> Iterator[Case]:
    _, *parts = PROGRAM.split(output)
    programs: Counter[str] = Counter()
    for start in range(0, len(parts), 4):
        source, program, examples, text = parts[start : start + 4]
        suite = examples or f"{program} {source}"
        programs[suite] += 1  # each crate of a workspace may have a tests/all.rs
        suite += f" #{programs[suite]}" * (programs[suite] > 1)
        said = dict(OUTPUT.findall(text))
        results = {name: word for name, word in reversed(RESULT.findall(text)) if word in OUTCOMES}
        seen: Counter[str] = Counter()
        for name in sorted(results, key=lambda name: (len(name), name)):
            # An example is named by its line, which any edit above it moves.
            steady = re.sub(r" ?\(line \d+\)$", "", name)
            seen[steady] += 1
            number = f" #{seen[steady]}" * (seen[steady] > 1)
            yield Case(suite, steady + number, OUTCOMES[results[name]], said.get(name, ""))
        has_crashed = "didn't exit successfully" in text and "\ntest result: " not in text
        yield (
            Case(suite, "(exit)", "failure", text[-1500:]) if has_crashed else Case(suite, "(exit)")
        )


def main() -> int:
    build = cargo("--no-run")
    if build.returncode:
        if not re.search("could not compile|failed to run custom build", build.stdout):
            print("If a dependency is missing, run `cargo fetch` in the checkout.")
            return build.returncode
        write(os.environ["SWARM_JUNIT"], [build_failure(build.stdout)])
        return 1
    done = cargo("--no-fail-fast")
    write(os.environ["SWARM_JUNIT"], [Case("", "(build)"), *cases(done.stdout)])
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
