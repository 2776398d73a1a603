"""Interprets cases after each pass, and names the first that changes what one of them does.

    python -m ourolab.fuzz.pass_check FILE PROBE... -- OPTION...

prints a Verdict as JSON. It is a process of its own, as the compiler takes one job at a time.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ourocc.ir.symbols import Module
from ourocc.ir.values import Function
from ourocc.ir.verifier import MalformedIR
from ourolab.fuzz.probes import Probe
from ourolab.interpreter.compiling import observe_passes
from ourolab.interpreter.outcomes import Ended, OutOfSteps, UndefinedBehaviour, Unsupported
from ourolab.interpreter.program import Program
from ourolab.interpreter.variables import Variables

_MOST_STEPS = 100_000  # for a case as it is lowered
_SLOWDOWN = 10  # after a pass, a case that takes this many times that is taken never to end


@dataclass
class Verdict:
    culprit: str = ""  # a pass, or "lower"
    reason: str = ""
    runs: int = 0  # of a case, after a pass
    skipped: list[str] = field(default_factory=list)  # for each such case, what it needs


def check_passes(source: str | Path, options: Sequence[str], probes: list[Probe]) -> Verdict:
    watcher = _Watcher(probes)
    observe_passes(source, [*options, "-g", "-fverify"], watcher.observe)
    return watcher.verdict


class _Watcher:
    def __init__(self, probes: list[Probe]) -> None:
        self.probes = probes
        self.verdict = Verdict()
        self.forms: dict[Function, list[object]] = {}  # as each was last run
        self.expected: dict[Probe, list[object]] = {}
        self.entered: dict[Probe, set[str]] = {}  # by each one's last run
        self.variables = {probe: Variables() for probe in probes}

    def observe(self, name: str, function: Function) -> None:
        module = function.module
        if not self.forms:
            self.forms = {each: _form_of(each) for each in module.functions()}
            for probe in self.probes:
                self.run(probe, module, "lower")
        # One case speaks for all that share a function of the harness.
        users = (probe for probe, names in self.entered.items() if function.symbol.name in names)
        user = next(users, None)
        if user is not None and (form := _form_of(function)) != self.forms.get(function):
            self.forms[function] = form
            self.verdict.runs += 1
            self.run(user, module, name)

    def run(self, probe: Probe, module: Module, after: str) -> None:
        if self.verdict.culprit:
            return
        is_first = probe not in self.expected
        program = Program(module, _MOST_STEPS * (1 if is_first else _SLOWDOWN))
        program.variables = self.variables[probe]
        self.entered.pop(probe, None)
        try:
            seen = probe.observe(program)
        except Unsupported as need:
            self.verdict.skipped.append(str(need))
        except OutOfSteps:
            if is_first:
                self.verdict.skipped.append("too many steps")
            else:
                self.blame(after, probe, "it does not end")
        except UndefinedBehaviour as fault:
            self.blame(after, probe, str(fault))
        except Ended as ending:
            self.blame(after, probe, f"it ends in {ending}")
        else:
            self.entered[probe] = program.entered
            self.variables[probe].end_run()
            if self.expected.setdefault(probe, seen) != seen:
                stale = program.memory.stale_read
                hint = stale and f", perhaps through {stale}"
                self.blame(after, probe, f"the results are not those of the unoptimised IR{hint}")

    def blame(self, name: str, probe: Probe, reason: str) -> None:
        self.verdict.culprit, self.verdict.reason = name, f"in '{probe.name}', {reason}"


def _form_of(function: Function) -> list[object]:
    """Equal unless the function has changed. A pass's own word on that is not taken."""
    form: list[object] = [(address, address.slot.scope) for address in function.slots]
    for block in function.blocks:
        form.append((block, *block.predecessors, *block.successors))
        values = [*block.phis, *block.body, block.terminator]
        form += [(v, v.op, v.number, v.flags, v.detail, *v.args) for v in values]
    return form


def _main(path: str, *rest: str) -> None:
    divide = rest.index("--")
    probes = [Probe.parse(text) for text in rest[:divide]]
    try:
        print(json.dumps(asdict(check_passes(Path(path), rest[divide + 1 :], probes))))
    except MalformedIR as fault:
        sys.exit(f"error: {fault}")


if __name__ == "__main__":
    _main(*sys.argv[1:])
