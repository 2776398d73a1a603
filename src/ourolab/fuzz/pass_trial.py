"""A trial whose judge is the interpreter, after each pass, and not GCC."""

import json
import shlex
import sys
from dataclasses import dataclass, field

from ourolab.fuzz import pass_check
from ourolab.fuzz.cases import Case
from ourolab.fuzz.pass_check import Verdict
from ourolab.fuzz.probes import Probe
from ourolab.fuzz.trial import Trial
from ourolab.process import run
from ourolab.suites.report import normalise


@dataclass
class PassTrial(Trial):
    probes: list[Probe] = field(default_factory=list)
    verdict: Verdict = field(default_factory=Verdict)  # the last

    def command(self) -> list[str]:
        machine = self.machine
        program = [sys.executable, "-m", pass_check.__name__, "main.c", *map(str, self.probes)]
        options = [f"--target={machine.target.triple}", "-w"]
        return [*program, "--", *options, *machine.shared, *machine.own]

    def expect(self, cases: list[Case]) -> bytes:
        """Nothing is expected ahead of the check, which runs the unoptimised IR itself."""
        self.write(cases)
        self.probes = [Probe(case.name, case.element_sizes) for case in cases]
        return b""

    def compare(self, expected: bytes, *options: str) -> str:
        checked = run([*self.command(), *options], self.folder)
        if not checked.ok:
            self.verdict = Verdict(reason=checked.complaint())
            return f"the check of the passes fails with {normalise(self.verdict.reason)}"
        self.verdict = Verdict(**json.loads(checked.stdout))
        return self.verdict.culprit and f"'{self.verdict.culprit}' is unsound"

    def conclude(self, symptom: str, expected: bytes) -> str:
        (self.folder / "repeat.sh").write_text(shlex.join(self.command()) + "\n")
        self.compare(expected)
        return self.verdict.reason
