"""Link-time optimisation in one link: its steps, and the processes that share the compiling."""

from __future__ import annotations

import gc
from typing import Final, final

from ourocc.base import deferral
from ourocc.base.diagnostics import Diagnostics
from ourocc.base.function_options import FunctionOptions
from ourocc.base.source import Sources
from ourocc.base.stopwatch import Stopwatch, begin_command
from ourocc.driver.files import say
from ourocc.driver.invocation import Invocation
from ourocc.driver.jobs import Task
from ourocc.elf import constants as elf
from ourocc.elf.reader import FormatError
from ourocc.link.inputs import ObjectFile
from ourocc.link.loader import Optimiser
from ourocc.link.model import DEFINED, InputSection, LinkError, Recall
from ourocc.link.state import Link
from ourocc.lto import patching
from ourocc.lto.planning import Plan, make_plans
from ourocc.lto.recompiling import Patch, decoded, recompile
from ourocc.lto.section import Unusable
from ourocc.lto.units import Program, Unit

# In instructions. Less work than this would not repay a warm worker's handing the link back.
_LARGEST_IN_ONE_PROCESS: Final = 10_000


@final
class _Recompilation(Task):
    def __init__(self, program: Program, plan: Plan, invocation: Invocation) -> None:
        super().__init__(program.file_of(plan.unit).describe())
        self.program = program
        self.plan = plan
        self.invocation = invocation

    def run_after_others(self) -> Task:
        diagnostics = Diagnostics(Sources())
        if self.invocation.time_report:
            begin_command()
            diagnostics.stopwatch = Stopwatch()
        done = Task(self.name)
        try:
            patch = recompile(self.program, self.plan, self.invocation.triple, diagnostics)
            done.object = patch.encoded()
        except Exception as error:
            say(2, done.note_crash(self.name, diagnostics, error))
        if diagnostics.stopwatch is not None:
            say(2, f"{self.name}:\n{diagnostics.stopwatch.report()}")
        return done


@final
class WholeProgram(Optimiser):
    def __init__(self, invocation: Invocation) -> None:
        self.invocation = invocation
        self.inputs: list[str] = []  # of the attempt that the next two are for
        self.units: list[Unit] = []
        self.patches: dict[int, Patch] | None = None  # by their objects' positions
        self.files: dict[Unit, list[ObjectFile]] = {}  # its object, and any patch

    def report(self, name: str, text: str) -> None:
        if self.invocation.link.reports_optimising:
            say(2, f"{name}: {text}\n")

    def amend(self, link: Link) -> None:
        originals = link.objects
        inputs = [file.describe() for file in originals] + [each.name for each in link.libraries]
        if inputs != self.inputs:  # a library that is recalled can change what any name means
            self.inputs, self.units, self.patches = inputs, self.read_units(link), None
        files = [[file] for file in originals]
        for position, patch in (self.patches or {}).items():
            files[position].append(patching.apply(link, originals[position], patch))
        self.files = {unit: files[unit.position] for unit in self.units}
        link.objects = [file for each in files for file in each]

    def read_units(self, link: Link) -> list[Unit]:
        units: list[Unit] = []
        options: dict[str, FunctionOptions] = {}
        for position, file in enumerate(link.objects):
            try:
                units += [] if file.ir is None else [Unit(position, file.ir, options)]
            except Unusable as reason:
                self.report(file.describe(), f"left as it is, since {reason}")
            except FormatError as error:
                advice = "compile it again, or link with -fno-lto"
                raise LinkError(f"cannot use {file.describe()}: {error}; {advice}") from None
        return units

    def droppable(self, link: Link) -> set[InputSection]:
        entry = link.find(link.options.last("entry") or link.script.entry)
        if not link.options.is_shared and (entry is None or entry.state != DEFINED):
            return set()  # who knows where it starts
        sections: set[InputSection] = set()
        for unit, files in self.files.items():
            indices = [unit.indices[name] for name in unit.kept if name in unit.indices]
            kept = {files[0].symbols[index].section for index in indices}
            for section in [section for file in files for section in file.sections]:
                if section.kind in (elf.SHT_PROGBITS, elf.SHT_NOBITS) and section not in kept:
                    sections.add(section)
        return sections

    def optimise(self, link: Link) -> None:
        if self.patches is not None:
            return
        program = Program(link, self.units)
        tasks = [_Recompilation(program, plan, self.invocation) for plan in make_plans(program)]
        self.run(tasks)
        self.patches = {}
        for task in tasks:
            patch = decoded(task.object)
            if patch.object and (missing := patching.missing_name(program, patch)):
                patch.refusal = f"it would need '{missing}'"
            if patch.refusal:
                self.report(task.name, f"left as it is, since {patch.refusal}")
            elif patch.object:
                self.report(task.name, "compiled again: " + " ".join(patch.functions))
                self.patches[task.plan.unit.position] = patch
        if self.patches:
            raise Recall(set())

    def run(self, tasks: list[_Recompilation]) -> None:
        is_large = sum([task.plan.size for task in tasks]) > _LARGEST_IN_ONE_PROCESS
        ordered: list[Task] = [*sorted(tasks, key=lambda task: -int(task.plan.size))]
        # The smallest is done here in any case, so that no child has to load the back end.
        shared = ordered[:-1] if is_large else []
        if shared:
            deferral.require_own_process()
        for task in ordered[len(shared) :]:
            done = task.run_after_others()
            task.object, task.status = done.object, done.status
        if shared:
            from ourocc.driver.parallel import run_in_children

            gc.freeze()  # or each child would look through all that the linker has read
            run_in_children(shared, self.invocation.link.optimiser_jobs or self.invocation.jobs)
        for task in tasks:
            if task.status:
                raise LinkError(f"cannot optimise {task.name}; -fno-lto links it as it is")
