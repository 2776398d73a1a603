"""The linker's fuzzer: GCC makes objects, we and GNU ld each link them, and both results run.

For -flto the objects are ours, and GNU ld's link shows what their code does without it.
"""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ourolab.fuzz.link_cases import ARCHIVE, LIBRARY, Case, Generator, Module, source_of
from ourolab.fuzz.lto_cases import LtoGenerator
from ourolab.process import run
from ourolab.suites.model import Target

_MAIN = 'int printf(const char *, ...);\nint main(void) { printf("\\nmain\\n"); return 0; }\n'
_SECONDS = 60
_FILE = re.compile(r"(?:lib)?m\d\.(?:so|a|o)")  # a module's


@dataclass(frozen=True)
class _Fault:
    kind: str  # which a reduced case must keep
    detail: str


def try_seed(
    seed: int, compiler: list[str], target: str, folder: Path, is_lto: bool = False
) -> str | None:
    """Describes a disagreement, and leaves its reduced case and `repeat.sh` in `folder`."""
    case = (LtoGenerator if is_lto else Generator)(seed, target).case()
    trial = _Trial(compiler, Target(target), folder, is_lto)
    fault = trial.compare(case)
    if fault is None:
        return None
    _reduce(case, trial, fault.kind)
    fault = trial.compare(case) or fault
    trial.leave_script(case)
    return f"{fault.kind}: {fault.detail}"


def _reduce(case: Case, trial: "_Trial", kind: str) -> None:
    for parts in _lists(case):
        for index in reversed(range(len(parts))):
            part = parts.pop(index)
            fault = trial.compare(case)
            if fault is None or fault.kind != kind:
                parts.insert(index, part)


def _lists(case: Case) -> Iterator[list[Any]]:
    """Each is yielded once those before it have been reduced."""
    yield case.modules
    modules = [case.program, *case.modules]
    yield from (module.units for module in modules)
    yield from (unit.items for module in modules for unit in module.units)
    yield from (each for module in modules for each in (module.inputs, module.options))
    yield from (unit.flags for module in modules for unit in module.units)


class _Trial:
    """Sources and objects are in the folder, and each linker's outputs in a folder of its own."""

    def __init__(self, compiler: list[str], target: Target, folder: Path, is_lto: bool) -> None:
        self.is_lto = is_lto
        self.folder = folder.resolve()
        self.triple = target.triple
        self.linkers = {
            "gnu": [f"{self.triple}-gcc"],
            "ours": [*compiler, f"--target={self.triple}"],
        }
        self.runner = ["env", "LD_LIBRARY_PATH=."]
        if not target.is_native:
            self.runner = [*target.qemu(), "-E", f"LD_LIBRARY_PATH=.:/usr/{self.triple}/lib"]
        self.compiled: dict[str, tuple[str, list[str]]] = {}
        for side in self.linkers:
            (self.folder / side).mkdir(exist_ok=True)

    def compare(self, case: Case) -> _Fault | None:
        complaint = self.compile(case)
        if "internal compiler error" in complaint and self.is_lto:
            return _Fault("the compiler crashed", complaint)
        if complaint:
            return None  # GCC refuses a few combinations of attributes and options
        for side in self.linkers:
            for path in (self.folder / side).iterdir():
                path.unlink()
        for module in [*case.modules, case.program]:
            theirs = run(self.command(case, module, "gnu"), self.folder / "gnu", _SECONDS)
            ours = run(self.command(case, module, "ours"), self.folder / "ours", _SECONDS)
            if ours.status not in (0, 1) or "Traceback" in ours.stderr:
                return _Fault("the linker crashed", ours.stderr.strip().rpartition("\n")[2])
            if theirs.ok and not ours.ok and not _is_rightly_refused(ours.stderr):
                return _Fault("only GNU ld links it", ours.complaint())
            if ours.ok and not theirs.ok and self.must_fail(case, module, theirs.stderr):
                return _Fault("only we link it", " ".join(theirs.stderr.splitlines()[:2]))
            if not (ours.ok and theirs.ok):
                return None
            if module.kind == LIBRARY or module is case.program:
                expected, found = (self.interface(module, side) for side in self.linkers)
                if expected != found:
                    return _Fault("the dynamic tables differ", _difference(expected, found))
        return self.execute(case)

    def compile(self, case: Case) -> str:
        """Returns any complaint."""
        for name, source, flags in _sources(case):
            if self.compiled.get(name) != (source, flags):
                self.compiled.pop(name, None)
                (self.folder / f"{name}.c").write_text(source)
                if not (done := run(self.compile_command(name, flags), self.folder, _SECONDS)).ok:
                    return done.complaint()
                self.compiled[name] = source, flags.copy()
        for module in case.modules:
            if module.versions:
                (self.folder / f"{module.name}.map").write_text("\n".join(module.versions) + "\n")
        return ""

    def compile_command(self, name: str, flags: list[str]) -> list[str]:
        return [*self.linkers["ours" if self.is_lto else "gnu"], "-w", "-c", *flags, f"{name}.c"]

    def command(self, case: Case, module: Module, side: str) -> list[str]:
        objects = [f"../{unit.name}.o" for unit in module.units]
        if module.kind == ARCHIVE:
            return [f"{self.triple}-ar", "rcs", module.file, *objects]
        present = {each.file for each in case.modules}
        inputs = [word for word in module.inputs if set(_FILE.findall(word)) <= present]
        words = [*objects, *inputs, *module.options, "-Wl,-rpath-link,."]
        words += ["-fno-lto"] * (side == "gnu")
        if module is case.program:
            return [*self.linkers[side], "../main.o", *words, "-o", "program"]
        if module.kind == LIBRARY:
            words += [f"-Wl,--version-script=../{module.name}.map"] * bool(module.versions)
            return [*self.linkers[side], "-shared", *words, "-o", module.file]
        return [*self.linkers[side], "-r", *objects, "-o", module.file]

    def must_fail(self, case: Case, module: Module, complaint: str) -> bool:
        """Whether GNU ld's refusal is about the symbols, and not a limit that we need not share."""
        if "multiple definition" in complaint:
            return "*IND*" not in complaint  # `.symver f, f@OLD` frees f only if a script lists it
        if "undefined reference" not in complaint or self.is_lto:  # which drops unused code
            return False
        # We find some definitions that GNU ld misses. Every name is used, so a run is the proof.
        if module is not case.program:
            return True
        return not run([*self.runner, "./program"], self.folder / "ours", _SECONDS).ok

    def interface(self, module: Module, side: str) -> list[str]:
        """The case's own libraries that an output needs, and the names that a library exports."""
        path = module.file if module.kind == LIBRARY else "program"
        listing = run(["readelf", "-dW", "--dyn-syms", path], self.folder / side).stdout.decode()
        needed = re.findall(r"NEEDED.*\[(libm\d\.so)\]", listing)
        exported = re.findall(r"(?:GLOBAL|WEAK) .* \d+ ([fvt]\d\S*)$", listing, re.MULTILINE)
        return needed + (sorted(exported) if module.kind == LIBRARY else [])

    def run_commands(self, case: Case) -> list[list[str]]:
        files = [module.file for module in case.modules if module.kind == LIBRARY]
        strip = [f"{self.triple}-strip", "program", *files]
        return [strip] * case.is_stripped + [[*self.runner, "./program"]]

    def execute(self, case: Case) -> _Fault | None:
        expected, found = (
            [run(command, self.folder / side, 10) for command in self.run_commands(case)][-1]
            for side in self.linkers
        )
        if not expected.ok:
            return None  # as when a resolver runs before its module is ready
        if not found.ok:
            return _Fault("the program fails", f"{found.ending()} {found.stderr.strip()[:200]}")
        if expected.stdout != found.stdout:
            words = [each.stdout.decode(errors="replace").split() for each in (expected, found)]
            return _Fault("the output differs", _difference(*words))
        return None

    def leave_script(self, case: Case) -> None:
        sources = list(_sources(case))
        for name in self.compiled.keys() - {name for name, _, _ in sources}:
            for suffix in (".c", ".o"):
                (self.folder / (name + suffix)).unlink(missing_ok=True)
        lines = ["#!/bin/sh", 'cd "$(dirname "$0")"', "rm -rf gnu ours; mkdir gnu ours"]
        lines += [shlex.join(self.compile_command(name, flags)) for name, _, flags in sources]
        for side in self.linkers:
            commands = [self.command(case, each, side) for each in [*case.modules, case.program]]
            steps = [f"cd {side}", *map(shlex.join, commands + self.run_commands(case))]
            lines += [f"echo '== {side}'", "(" + " &&\n    ".join(steps) + '); echo "status $?"']
        script = self.folder / "repeat.sh"
        script.write_text("\n".join(lines) + "\n")
        script.chmod(0o755)


def _sources(case: Case) -> Iterator[tuple[str, str, list[str]]]:
    yield "main", _MAIN, ["-fPIE"]
    for module in [*case.modules, case.program]:
        yield from ((unit.name, source_of(unit), unit.flags) for unit in module.units)


def _is_rightly_refused(complaint: str) -> bool:
    """On some targets GNU ld only warns that such a program and its library will disagree."""
    return "would disagree on the protected" in complaint


def _difference(expected: list[str], found: list[str]) -> str:
    at = len(os.path.commonprefix([expected, found]))
    return f"GNU ld gives {expected[at : at + 3]}, and we give {found[at : at + 3]}"
