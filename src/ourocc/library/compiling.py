"""From source in memory to an object, assembly or IR."""

import os
from collections.abc import Callable, Iterable, Sequence

from ourocc.driver import invocation as iv
from ourocc.driver.command_line import parse_command_line
from ourocc.driver.invocation import Input, Invocation, UsageError
from ourocc.driver.translation import Translation
from ourocc.ir.symbols import Module
from ourocc.library.errors import CompileError, CompileWarning, error_of, warn_caller, warnings_of
from ourocc.library.thread import run_on_own_stack

Source = str | bytes | os.PathLike[str]
Pass = Callable[..., object]


def compile_to_object(
    source: Source, *options: str, name: str = "", passes: Iterable[Pass] = ()
) -> bytes:
    """Compile C to the bytes of an ELF object, as `ourocc -O2 OPTIONS -c` does.

    `source` is the text itself, or a `Path` to read. `name` is the file name that messages and
    `__FILE__` give it. `passes` are made by `function_pass` or `module_pass`.

    Raises `CompileError` for a fault in the source, and `ValueError` for one in the options.
    """
    content, found = _compile(Request(source, options, name, passes), iv.EMIT_OBJECT)
    warn_caller(found)
    return content


def compile_to_assembly(
    source: Source, *options: str, name: str = "", passes: Iterable[Pass] = ()
) -> str:
    """As `compile_to_object`, giving assembly in GNU syntax."""
    content, found = _compile(Request(source, options, name, passes), iv.EMIT_ASSEMBLY)
    warn_caller(found)
    return content.decode(errors="surrogateescape")


def compile_to_ir(
    source: Source, *options: str, name: str = "", passes: Iterable[Pass] = ()
) -> str:
    """As `compile_to_object`, giving the text of the optimised IR."""
    content, found = _compile(Request(source, options, name, passes), iv.EMIT_IR)
    warn_caller(found)
    return content.decode(errors="surrogateescape")


class Request:
    """One call's arguments. Its methods run on the compiler's own stack."""

    def __init__(
        self, source: Source, options: Sequence[str], name: str, passes: Iterable[Pass]
    ) -> None:
        if isinstance(source, os.PathLike):
            name = name or os.fspath(source)
            with open(source, "rb") as file:
                source = file.read()
        if not isinstance(source, str | bytes):
            raise TypeError(f"the source must be text or a path, not {type(source).__name__}")
        if not all(isinstance(option, str) for option in options):
            raise TypeError("give each option as a string of its own")
        self.data = source.encode(errors="surrogateescape") if isinstance(source, str) else source
        self.name = name or "<source>"
        self.options = list(options)
        self.passes = list(passes)
        self.warnings: list[CompileWarning] = []

    def invocation(self, *first_options: str) -> Invocation:
        try:
            invocation = parse_command_line(["-O2", *first_options, *self.options])
        except UsageError as error:
            raise ValueError(str(error)) from None
        _refuse_what_only_a_command_does(invocation)
        invocation.add_default_directories()
        invocation.style.color = False
        invocation.settings.user_passes += self.passes
        return invocation

    def translate(
        self, invocation: Invocation, stage: int, prepare: Callable[[Module], None] | None = None
    ) -> tuple[bytes, Translation]:
        """With `prepare`, which gets the IR before any pass does, the typed tree is kept too."""
        invocation.stage = stage
        source = Input(self.name, invocation.input_kind or iv.C)
        translation = Translation(invocation, source, self.data)
        translation.keeps_unit, translation.after_lowering = prepare is not None, prepare
        try:
            content = translation.run(stage)
        except RecursionError as error:
            raise CompileError(f"{self.name} is nested past Python's recursion limit") from error
        if content is None:
            raise error_of(translation.diagnostics, invocation.style)
        self.warnings += warnings_of(translation.diagnostics, invocation.style)
        return content, translation


def _compile(request: Request, stage: int) -> tuple[bytes, list[CompileWarning]]:
    def job() -> bytes:
        invocation = request.invocation()
        if invocation.inputs:
            raise ValueError(f"'{invocation.inputs[0].text}' has no use where nothing is linked")
        return request.translate(invocation, stage)[0]

    return run_on_own_stack(job), request.warnings


def _refuse_what_only_a_command_does(invocation: Invocation) -> None:
    uses = {
        "choose a stage": invocation.stage != iv.LINK or invocation.run,
        "name an output": invocation.output or invocation.keep_temporaries,
        "split debugging information": invocation.settings.splits_debugging,
        "list dependencies": invocation.dependencies.wanted or invocation.list_headers,
        "print a report": invocation.queries or invocation.time_report,
        "show commands": invocation.verbose or invocation.dry_run,
        "name another source": any(each.is_source() for each in invocation.inputs),
        "choose a language": invocation.input_kind not in ("", iv.C, iv.IR),
        "choose a linker": invocation.link.linker not in ("", "ourocc"),
    }
    for use, is_asked in uses.items():
        if is_asked:
            raise ValueError(f"the options of a library call cannot {use}")
