"""One input, through the stages. Each stage is imported when a run first needs it."""

import os
from typing import TYPE_CHECKING, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.base import collector
from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.function_options import FunctionOptions, OptionReader
from ourocc.base.source import NO_POSITION, Sources
from ourocc.base.stopwatch import Stopwatch
from ourocc.driver import invocation as iv
from ourocc.driver import memories
from ourocc.driver.invocation import Input, Invocation
from ourocc.driver.sysroots import how_to_get_c_library
from ourocc.preprocess.options import Features
from ourocc.preprocess.predefined import gnu_macros, optimisation_macros, standard_macros
from ourocc.preprocess.preprocessor import Preprocessor
from ourocc.preprocess.tokens import Words, to_bytes
from ourocc.targets.platform import Platform, load

if TYPE_CHECKING:
    from collections.abc import Callable

    from ourocc.asm.streamer import Streamer
    from ourocc.ir.symbols import Module
    from ourocc.preprocess.macro_log import MacroLog
    from ourocc.preprocess.memory import HeaderMemory
    from ourocc.tree.nodes import TranslationUnit

_latest_predefined: Final[dict[str, str]] = {}  # one entry, by all that it was made from


@final
class AttributeReader(OptionReader):
    def __init__(self, invocation: Invocation, platform: Platform) -> None:
        super().__init__(invocation.language, invocation.settings, platform.machine)
        self.invocation = invocation
        self.platform = platform
        self.known = {("", ""): self.common}

    def read(self, optimize: str, target: str) -> FunctionOptions:
        options = self.known.get((optimize, target))
        if options is None:
            from ourocc.driver.function_options import read_function_options

            options = read_function_options(self.invocation, self.platform, optimize, target)
            self.known[optimize, target] = options
            self.has_protector |= options.settings.stack_protector != 0
        return options


@final
class _CompilerFeatures(Features):
    def __init__(self, options: AttributeReader) -> None:
        self.options = options

    def option_macros(self, optimize: str, target: str) -> list[str]:
        own = self.options.read(optimize, target)
        of_machine = self.options.platform.feature_macros(own.settings)
        return of_machine + optimisation_macros(own.language, own.settings)

    def has_builtin(self, name: str) -> int:
        from ourocc.check.features import has_builtin

        return int(has_builtin(name, self.options.common.language, self.options.machine))

    def has_attribute(self, name: str) -> int:
        from ourocc.check.features import has_attribute

        return has_attribute(name, self.options.machine)

    def has_c_attribute(self, name: str) -> int:
        from ourocc.check.features import has_c_attribute

        return has_c_attribute(name, self.options.machine)


@final
class Translation:
    def __init__(self, invocation: Invocation, source: Input, data: bytes) -> None:
        self.invocation = invocation
        self.path = "<stdin>" if source.text == "-" else source.text
        self.source = source.text
        self.kind = source.kind
        self.data = data
        self.status: os.stat_result | None = None
        self.memory: HeaderMemory | None = None  # while it is borrowed
        self.memory_key = ""
        self.frees_as_it_goes = False  # which is wasted on a unit that no other follows
        self.diagnostics = Diagnostics(Sources(), invocation.warnings)
        if invocation.time_report:
            self.diagnostics.stopwatch = Stopwatch()
        self.target = load(invocation.triple)
        self.options = AttributeReader(invocation, self.target)
        if invocation.char_is_signed is not None:
            self.target.layout.char_is_signed = invocation.char_is_signed
        self.headers: dict[str, bool] = {}  # whether each is the system's
        self.inclusions: list[tuple[int, str]] = []
        self.macro_log: MacroLog | None = None
        self.split_path = ""  # for -gsplit-dwarf
        self.split_file = b""
        self.keeps_unit = False
        self.unit: TranslationUnit | None = None
        self.preprocessor: Preprocessor | None = None  # these two go with a kept unit
        self.constants: dict[str, object] = {}
        self.after_lowering: Callable[[Module], None] | None = None

    def run(self, stage: i64) -> bytes | None:
        """What the input has become after `stage`, or None if it has errors."""
        try:
            self.target.configure(self.invocation.settings)
            result = self._run(stage)
        except CompileError as error:
            self._give_memory_back()
            self.diagnostics.error(error.position, error.message)
            if error.message.endswith(".h: No such file or directory"):
                invocation = self.invocation
                if invocation.standard_includes and invocation.system().lacks_c_library():
                    self.diagnostics.note(NO_POSITION, how_to_get_c_library(invocation.triple))
            return None
        return None if self.diagnostics.error_count else result

    def _run(self, stage: i64) -> bytes:
        if stage == iv.PREPROCESS or (self.kind == iv.ASSEMBLY_WITH_CPP and stage < iv.EMIT_OBJECT):
            return self._preprocessed_text()
        if self.kind == iv.ASSEMBLY_WITH_CPP:
            return self._assemble(self._preprocessed_text())
        if self.kind == iv.ASSEMBLY:
            return self._assemble(self.data)
        if self.kind == iv.IR:
            return self._translate_module(self._profiled(self._read_module(), stage), stage)
        tokens, words = self._preprocess(False)
        collector.pause()
        try:
            return self._compile(tokens, words, stage)
        finally:
            collector.resume()

    def _preprocess(self, for_text: bool) -> tuple[vec[i64], Words]:
        invocation = self.invocation
        layout = self.target.layout
        options = invocation.preprocessor
        options.for_text = for_text
        options.assembly = self.kind == iv.ASSEMBLY_WITH_CPP
        options.already_preprocessed = invocation.preprocessed or self.kind == iv.PREPROCESSED_C
        if invocation.stage != iv.PREPROCESS:
            options.keep_comments = options.keep_definitions = False
        options.features = _CompilerFeatures(self.options)
        options.char_is_signed = layout.char_is_signed
        options.wchar_is_signed = layout.wchar_is_signed and not invocation.language.short_wchar
        options.predefined = self._predefined()
        if self._may_reuse_headers():
            self.memory_key = memories.key_of(invocation)
            self.memory = memories.borrow(self.memory_key, invocation, self.diagnostics)
        memory = self.memory
        self.frees_as_it_goes = memory is not None
        words = Words() if memory is None else memory.words
        preprocessor = Preprocessor(words, self.diagnostics, invocation.language, options, memory)
        if invocation.settings.describes_macros:
            from ourocc.preprocess.macro_log import MacroLog

            self.macro_log = preprocessor.macro_log = MacroLog(words, self.diagnostics.sources)
        self.preprocessor = preprocessor if self.keeps_unit else None
        self.headers = preprocessor.dependencies
        self.inclusions = preprocessor.inclusions
        self.diagnostics.begin("preprocess")
        return preprocessor.run(self.path, self.data, self.status), words

    def _predefined(self) -> str:
        invocation = self.invocation
        language, settings = invocation.language, invocation.settings
        is_assembly = self.kind == iv.ASSEMBLY_WITH_CPP
        choices = (invocation.triple, invocation.char_is_signed, invocation.gnu_macros, is_assembly)
        key = repr([choices, language.__getstate__(), settings.__getstate__()])
        text = _latest_predefined.get(key)
        if text is None:
            macros = standard_macros(language, is_assembly)
            if invocation.gnu_macros:
                macros.update(gnu_macros(self.target.layout, language, settings))
                macros.update(self.target.macros(settings))
                if language.gnu and "__i386__" in macros:
                    macros["i386"] = "1"
            if invocation.triple.endswith("-elf"):
                from ourocc.driver.bare_metal import without_system

                macros = without_system(macros)
            text = "".join([f"#define {name} {value}\n" for name, value in macros.items()])
            _latest_predefined.clear()
            _latest_predefined[key] = text
        return text

    def _may_reuse_headers(self) -> bool:
        options = self.invocation.preprocessor
        # These are shown in no piece's tokens, or in the order of the words.
        shows_more = (
            options.keep_comments or options.keep_definitions or self.invocation.dump_macros
        )
        shows_more = shows_more or self.invocation.settings.describes_macros
        # Without dollars, what kind of word `$` is depends on where it is first met.
        has_dollars = options.dollars and not options.assembly
        return has_dollars and not shows_more and not options.already_preprocessed

    def _give_memory_back(self) -> None:
        if self.memory is not None:
            memories.give_back(self.memory_key, self.memory)
            self.memory = None

    def _preprocessed_text(self) -> bytes:
        from ourocc.preprocess.printer import print_macros, print_tokens

        invocation = self.invocation
        tokens, words = self._preprocess(True)
        if invocation.dependencies.replace_output:
            text = b""
        elif invocation.dump_macros and invocation.stage == iv.PREPROCESS:
            text = print_macros(words)
        else:
            markers = invocation.preprocessor.line_markers
            text = print_tokens(tokens, words, self.diagnostics.sources, markers)
        self._give_memory_back()
        return text

    def _assemble(self, text: bytes) -> bytes:
        from ourocc.asm.object_streamer import ObjectStreamer

        if self.diagnostics.error_count:
            return b""
        self.diagnostics.begin("assemble")
        streamer = self._new_streamer(False)
        assert isinstance(streamer, ObjectStreamer)
        streamer.assemble_file(self.path, text)
        result = streamer.finish()
        self.split_file = streamer.split_file
        return result

    def _new_streamer(self, as_text: bool) -> "Streamer":
        from ourocc.asm.options import Options
        from ourocc.asm.sections import AssemblyError

        try:
            settings = self.invocation.settings
            wants_lines = settings.debug and self.kind.startswith(iv.ASSEMBLY)
            for_lines = [f"-gdwarf-{settings.dwarf_version}"] if wants_lines else []
            options = Options(self.invocation.assembler_arguments + for_lines)
            options.include_paths += self.invocation.preprocessor.directories
            streamer = self.target.new_streamer(self.diagnostics, as_text, options)
            streamer.splits = self.split_path != ""
            return streamer
        except AssemblyError as error:
            raise CompileError(NO_POSITION, str(error)) from None

    def _original_path(self) -> str:
        """Preprocessed text names its source on its first line."""
        is_marked = self.kind == iv.PREPROCESSED_C and self.data.startswith((b'# 0 "', b'# 1 "'))
        return os.fsdecode(self.data[5 : self.data.find(b'"', 5)]) if is_marked else self.path

    def _compile(self, tokens: vec[i64], words: Words, stage: i64) -> bytes:
        from ourocc.lower.unit import lower
        from ourocc.parse.parser import parse

        diagnostics = self.diagnostics
        diagnostics.begin("parse")
        # Whoever keeps the unit may ask for any declaration in it.
        memory = None if self.keeps_unit else self.memory
        unit = parse(tokens, words, diagnostics, self.target.layout, self.options, memory)
        if self.preprocessor is not None and not diagnostics.error_count:
            from ourocc.parse.constants import named_constants

            self.constants = named_constants(self.preprocessor, unit, self.options)
        self.preprocessor = None
        if self.memory is None and collector.is_paused():
            words.forget_meanings()  # being older than the pause, they would make the tree old
        self._give_memory_back()
        self.unit = unit if self.keeps_unit else None
        if diagnostics.error_count or stage == iv.CHECK:
            return b""
        diagnostics.begin("lower")
        module = lower(unit, self.options, diagnostics)
        module.path = self._original_path()
        if module.source is not None:
            module.source.split_path = self.split_path
        if module.source is not None and self.macro_log is not None:
            module.source.macros = self.macro_log.events()
        if self.frees_as_it_goes and not self.keeps_unit:
            unit.discard()
        module = self._profiled(module, stage)
        if self.after_lowering is not None:
            self.after_lowering(module)
        return self._translate_module(module, stage)

    def _profiled(self, module: "Module", stage: i64) -> "Module":
        profile, diagnostics = self.invocation.profile, self.diagnostics
        is_wanted = profile.generates or profile.is_used or self.invocation.settings.notes_lines
        if is_wanted and stage > iv.CHECK:
            from ourocc.driver.profiles import apply_profile_options

            if not diagnostics.error_count:
                apply_profile_options(module, self.invocation, self.source, diagnostics)
        return module

    def _read_module(self) -> "Module":
        from ourocc.analysis.references import find_references
        from ourocc.ir.text.reader import read_module
        from ourocc.ir.types import integer_of_size

        self.diagnostics.begin("read")
        sources, pointer = (
            self.diagnostics.sources,
            integer_of_size(self.target.layout.pointer_size),
        )
        file = sources.add(self.path, self.data)
        module = read_module(file, sources, self.invocation.triple, pointer, self.options.common)
        for function in module.functions():
            find_references(function)
        return module

    def _translate_module(self, module: "Module", stage: i64) -> bytes:
        diagnostics = self.diagnostics
        if diagnostics.error_count or stage == iv.CHECK:
            return b""
        diagnostics.begin("start the back end")
        if stage == iv.EMIT_IR:
            from ourocc.backend import optimize_module
            from ourocc.ir.text.printer import format_module

            optimize_module(module, self.target, diagnostics)
            return to_bytes(format_module(module, self.invocation.triple, diagnostics.sources))
        if self.invocation.keeps_ir and stage >= iv.EMIT_OBJECT:
            return self._compile_with_ir(module)
        from ourocc.backend import compile_module, discard_module

        streamer = self._new_streamer(stage == iv.EMIT_ASSEMBLY)
        compile_module(module, self.target, diagnostics, streamer)
        diagnostics.begin("assemble")
        result = b"" if diagnostics.error_count else streamer.finish()
        self.split_file = streamer.split_file
        if self.frees_as_it_goes:
            discard_module(module)
            streamer.discard()
        return result

    def _compile_with_ir(self, module: "Module") -> bytes:
        from ourocc.lto.recording import Recorder
        from ourocc.opt.user_passes import place_of

        invocation = self.invocation
        if any([place_of(each) == "optimised" for each in invocation.settings.user_passes]):
            raise CompileError(
                NO_POSITION, "with -flto, no pass of your own can run at 'optimised'"
            )
        recorder = Recorder(module, self.diagnostics, invocation.assembler_arguments)
        recorder.has_bodies = not invocation.profile.generates  # that program is run only to train
        return recorder.compile(self.target, self._new_streamer(False), invocation.ir_compression)
