"""Building a program with both compilers, and shrinking one on which they differ."""

import shlex
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from ourolab.bisect.passes import blame_pass
from ourolab.bisect.search import smallest_failing
from ourolab.fuzz.cases import HARNESS, Case, simplified, sources
from ourolab.fuzz.machines import Machine
from ourolab.fuzz.profiles import falsify
from ourolab.process import Outcome, locate, run
from ourolab.suites.report import normalise

DIFFERS = "the output differs from GCC's"
_RUN_SECONDS = 20
UNTRUE = "with an untrue profile"
PROFILE_STAGES = {
    "with counters": ["-fprofile-generate"],
    "with its profile": ["-fprofile-use"],
    UNTRUE: ["-fprofile-use"],
}


class OracleError(Exception):
    """GCC could not build the program, or its build did not end well."""


@dataclass
class Trial:
    compiler: list[str]
    machine: Machine
    folder: Path
    our_file: str = "main.c"  # of two files, GCC compiles the other
    is_profiled: bool = False
    messages: str = ""  # from our compiler's last run

    def commands(self) -> list[list[str]]:
        """GCC's objects, GCC's program, and ours."""
        machine, target = self.machine, self.machine.target
        files = sorted(path.name for path in self.folder.glob("[mo]*.c"))
        objects = [name[:-1] + "o" for name in files]
        mixed = [name if name == self.our_file else name[:-1] + "o" for name in files]
        gcc = [locate(target.oracle()), "-w", "-Wno-psabi", *machine.shared]
        ours = [*self.compiler, f"--target={target.triple}", "-w", "-fverify", *machine.shared]
        if target.architecture == "i686":  # it may run natively, with no 32-bit libgcc_s there
            ours.append("-static-libgcc")
        return [
            [*gcc, "-O0", "-fPIC", "-c", *files],
            [*gcc, *objects, "-lm", "-latomic", "-o", "expected"],
            [*ours, *machine.own, *mixed, "-lm", "-o", "actual"],
        ]

    def write(self, cases: list[Case]) -> None:
        shutil.copy(HARNESS, self.folder)
        (self.folder / "other.c").unlink(missing_ok=True)
        for name, text in sources(cases).items():
            (self.folder / name).write_text(text)

    def execute(self, name: str) -> Outcome:
        return run([*self.machine.target.emulator(), f"./{name}"], self.folder, _RUN_SECONDS)

    def expect(self, cases: list[Case]) -> bytes:
        self.write(cases)
        for command in self.commands()[:2]:
            if not (built := run(command, self.folder)).ok:
                raise OracleError(built.complaint())
        if not (ran := self.execute("expected")).ok:
            raise OracleError(f"its build ended with: {ran.ending()}")
        return ran.stdout

    def compare(self, expected: bytes, *options: str) -> str:
        """The symptom that our build of the files shows, or ""."""
        if not self.is_profiled:
            return self.build_and_run(expected, *options)
        for stale in self.folder.glob("*.gcda"):
            stale.unlink()
        for stage in PROFILE_STAGES:
            for profile in self.folder.glob("*.gcda") if stage == UNTRUE else []:
                falsify(profile)
            if symptom := self.build_and_run(expected, *PROFILE_STAGES[stage], *options):
                return f"{symptom}, {stage}"
        return ""

    def build_and_run(self, expected: bytes, *options: str) -> str:
        built = run([*self.commands()[2], *options], self.folder)
        self.messages = built.stderr
        if not built.ok:
            return normalise(built.complaint())
        ran = self.execute("actual")
        return "" if ran.ok and ran.stdout == expected else DIFFERS

    def shows(self, symptom: str, cases: list[Case]) -> bool:
        try:
            return self.compare(self.expect(cases)) == symptom
        except OracleError:
            return False

    def reduce(self, symptom: str, cases: list[Case]) -> str:
        """Leaves a small program, and a script that repeats its failure. Returns the culprit."""
        by_name = {case.name: case for case in cases}
        names = smallest_failing(
            list(by_name), lambda kept: self.shows(symptom, [c for c in cases if c.name in kept])
        )
        cases = [by_name[name] for name in names]
        self.drop_options(symptom, self.expect(cases))
        for place in range(len(cases)):
            self.simplify(symptom, cases, place)
        return self.conclude(symptom, self.expect(cases))

    def conclude(self, symptom: str, expected: bytes) -> str:
        emulator = self.machine.target.emulator()
        *oracle, ours = self.commands()
        ours += [
            word for stage, words in PROFILE_STAGES.items() if stage in symptom for word in words
        ]
        lines = [shlex.join(command) for command in [*oracle, ours]]
        lines += [shlex.join([*emulator, f"./{name}"]) for name in ("expected", "actual")]
        (self.folder / "repeat.sh").write_text("\n".join(lines) + "\n")

        def with_options(options: list[str]) -> tuple[str, str]:
            seen = self.compare(expected, *options)
            return "test" if seen == symptom else "build" if seen else "", self.messages

        culprit = blame_pass(with_options)
        if self.is_profiled:  # leave the profile that shows the fault
            self.compare(expected)
        return culprit

    def drop_options(self, symptom: str, expected: bytes) -> None:
        for option in self.machine.own[1:]:
            machine = self.machine
            self.machine = replace(machine, own=tuple(o for o in machine.own if o != option))
            if self.compare(expected) != symptom:
                self.machine = machine

    def simplify(self, symptom: str, cases: list[Case], place: int) -> None:
        index = 0
        while (text := simplified(cases[place].text, index)) is not None:
            smaller = [*cases[:place], replace(cases[place], text=text), *cases[place + 1 :]]
            if self.shows(symptom, smaller):
                cases[:] = smaller
            else:
                index += 1
