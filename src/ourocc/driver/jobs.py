"""Translating the inputs, and putting the results where they belong."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.base import deferral
from ourocc.base.diagnostics import Diagnostics
from ourocc.base.render import render
from ourocc.driver import invocation as iv
from ourocc.driver.command_line import without_inputs
from ourocc.driver.dependencies import make_rule
from ourocc.driver.files import describe, is_same_file, say, write_output
from ourocc.driver.invocation import Input, Invocation, UsageError
from ourocc.preprocess.headers import MAX_FILE_SIZE, read_all, read_file
from ourocc.preprocess.tokens import to_bytes

if TYPE_CHECKING:
    from ourocc.driver.translation import Translation

FAILED: Final = 1
INTERNAL_ERROR: Final = 4

_SUFFIXES: Final = {iv.EMIT_IR: ".ir", iv.EMIT_ASSEMBLY: ".s", iv.EMIT_OBJECT: ".o", iv.LINK: ".o"}
# A header is only checked: a warm worker reuses its work on the header itself.
_PRECOMPILED: Final = b"ourocc reads the header itself. This file only stands in for GCC's.\n"


def stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def refuse_to_overwrite_inputs(invocation: Invocation, output: str) -> None:
    if os.path.isfile(output):
        for source in invocation.inputs:
            if source.kind != iv.LINKER_OPTION and is_same_file(output, source.text):
                raise UsageError(f"input file '{source.text}' is the same as the output file")


class Task:
    """Work that a child process can be given."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.status = 0
        self.object = b""  # kept in memory when it is to be linked

    def run_after_others(self) -> Task:
        """Returns the task that has the results."""
        raise NotImplementedError

    def note_crash(self, path: str, diagnostics: Diagnostics, error: Exception) -> str:
        """Returns what to say."""
        if deferral.current:  # the worker retires, and a fresh process has the last word
            raise RuntimeError("the compiler failed") from error
        if isinstance(error, MemoryError):
            self.status = FAILED
            return "ourocc: error: out of memory\n"
        self.status = INTERNAL_ERROR
        return _internal_error(path, diagnostics, error)


@final
class Job(Task):
    def __init__(self, invocation: Invocation, source: Input) -> None:
        super().__init__(source.text)
        self.invocation = invocation
        self.source = source

    def run_after_others(self) -> Task:
        job = Job(without_inputs(self.invocation), self.source)
        job.run()
        return job

    def output_path(self) -> str:
        invocation = self.invocation
        if invocation.stage == iv.PREPROCESS or invocation.stage == iv.CHECK:
            return invocation.output or "-"
        if invocation.output and invocation.stage != iv.LINK:
            return invocation.output
        if self.is_precompiled():
            return self.source.text + ".gch"
        if invocation.stage == iv.EMIT_IR or self.source.kind == iv.ASSEMBLY_WITH_CPP:
            if invocation.stage < iv.EMIT_OBJECT:
                return "-"
        return stem(self.source.text) + _SUFFIXES[invocation.stage]

    def is_precompiled(self) -> bool:
        return self.source.kind == iv.C_HEADER and self.invocation.stage > iv.CHECK

    def run(self) -> None:
        try:
            self._run()
        except OSError as error:
            say(2, f"ourocc: error: {describe(error)}\n")
            self.status = FAILED

    def _run(self) -> None:
        invocation = self.invocation
        status: os.stat_result | None = None
        if self.source.text == "-":
            deferral.prepare_input(MAX_FILE_SIZE + 1)
            data = read_all(0, "<stdin>", 0, MAX_FILE_SIZE + 1)
        else:
            data, status = read_file(self.source.text)
        translation = self._translation_of(data)
        translation.status = status
        if invocation.stack_usage and invocation.stage >= iv.EMIT_ASSEMBLY and self._is_c():
            translation.diagnostics.stack_usage = []
        result = self._translate(translation)
        if result is None:
            self.status = self.status or FAILED
            return
        if translation.diagnostics.stack_usage is not None:
            usage = "".join(translation.diagnostics.stack_usage)
            write_output(self._auxiliary_path(".su"), to_bytes(usage))
        if translation.split_file:
            write_output(translation.split_path, translation.split_file)
        if invocation.keep_temporaries:
            self._keep_temporaries(data)
        if invocation.dependencies.wanted and self.source.kind not in (iv.ASSEMBLY, iv.IR):
            self._write_dependencies(translation.headers)
        if invocation.stage == iv.LINK:
            self.object = result
        elif invocation.stage != iv.CHECK and not invocation.dependencies.replace_output:
            write_output(self.output_path(), result)

    def _translation_of(self, data: bytes) -> Translation:
        from ourocc.driver.translation import Translation  # a plain link needs none of it

        translation = Translation(self.invocation, self.source, data)
        if self.invocation.settings.splits_debugging:
            translation.split_path = self._auxiliary_path(".dwo")
        return translation

    def _translate(self, translation: Translation) -> bytes | None:
        crash = ""
        result: bytes | None = None
        try:
            result = translation.run(iv.CHECK if self.is_precompiled() else self.invocation.stage)
            if result is not None and self.is_precompiled():
                result = _PRECOMPILED
        except Exception as error:
            crash = self.note_crash(translation.path, translation.diagnostics, error)
        if self.invocation.list_headers:
            say(2, "".join([f"{'.' * depth} {path}\n" for depth, path in translation.inclusions]))
        say(2, self._report(translation.diagnostics) + crash)
        if translation.diagnostics.stopwatch is not None:
            say(2, translation.diagnostics.stopwatch.report())
        return result

    def _is_c(self) -> bool:
        return self.source.kind in (iv.C, iv.C_HEADER, iv.PREPROCESSED_C)

    def _report(self, diagnostics: Diagnostics) -> str:
        """Returns what is for standard error."""
        style, policy = self.invocation.style, self.invocation.warnings
        if self._is_c() and self.invocation.stage != iv.PREPROCESS and not policy.silent:
            # Only a note, so that the build goes on; and first, so that it is no other's note.
            options = ", ".join([f"'-Werror={name}'" for name in policy.unchecked_errors])
            if options:
                message = f"{options} will stop nothing: ourocc has no such check"
                diagnostics.reports.insert(0, ("note", 0, message))
        if style.format == "text":
            return render(diagnostics, style)
        from ourocc.base.structured import as_json, as_sarif

        is_json = style.format.startswith("json")
        text = as_json(diagnostics, style) if is_json else as_sarif(diagnostics, style)
        if not style.format.endswith("-file"):
            return text
        suffix = os.path.splitext(self.source.text)[1] + (".gcc.json" if is_json else ".sarif")
        write_output(self._auxiliary_path(suffix), to_bytes(text))
        return ""

    def _auxiliary_path(self, suffix: str) -> str:
        """GCC's name for a file that is made along with the object."""
        invocation = self.invocation
        if invocation.stage == iv.LINK:
            return f"{invocation.output or 'a'}-{stem(self.source.text)}{suffix}"
        if invocation.output == os.devnull:
            return stem(self.source.text) + suffix
        return self._beside_output(suffix)

    def _beside_output(self, suffix: str) -> str:
        output = self.invocation.output
        if output and output != "-":
            return os.path.splitext(output)[0] + suffix
        return stem(self.source.text) + suffix

    def _keep_temporaries(self, data: bytes) -> None:
        invocation = self.invocation
        stages: list[tuple[i64, str]] = []
        if self.source.kind == iv.C:
            stages = [(iv.PREPROCESS, ".i"), (iv.EMIT_ASSEMBLY, ".s")]
        for stage, suffix in stages:
            path = self._auxiliary_path(suffix)
            path = os.path.basename(path) if invocation.keeps_temporaries_here else path
            if stage < invocation.stage:
                write_output(path, self._translation_of(data).run(stage) or b"")

    def _write_dependencies(self, headers: dict[str, bool]) -> None:
        invocation = self.invocation
        options = invocation.dependencies
        target = stem(self.source.text) + ".o"
        if invocation.output and invocation.stage != iv.PREPROCESS:
            target = invocation.output
        default = self.output_path() if options.replace_output else self._beside_output(".d")
        rule = make_rule(options, target, self.source.text, headers)
        write_output(options.file or default, to_bytes(rule))


def _internal_error(path: str, diagnostics: Diagnostics, error: Exception) -> str:
    function = f"function '{diagnostics.function}', " if diagnostics.function else ""
    where = f"{path}: internal compiler error: {function}pass '{diagnostics.stage}'"
    text = f"{where}: {type(error).__name__}: {error}\n"
    if not os.environ.get("OUROCC_TRACEBACK"):
        return text + "This is a bug in ourocc. OUROCC_TRACEBACK=1 shows where it happened.\n"
    import traceback

    return text + "".join(traceback.format_exception(error))
