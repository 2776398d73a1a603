"""Arguments to an `Invocation`, by the option table."""

import os
from typing import Final, final

from ourocc.base import deferral
from ourocc.base.extensions import X87, is_foreign, with_implied, without
from ourocc.base.host import expect_foreign_code
from ourocc.base.settings import FIXED_ADDRESS, PIE, SHARED_LIBRARY
from ourocc.driver import invocation as iv
from ourocc.driver import option_table as table
from ourocc.driver.dependencies import quote_for_make
from ourocc.driver.generator_options import set_alignment, set_generator_option
from ourocc.driver.invocation import Input, Invocation, UsageError, one_of
from ourocc.driver.sysroots import folder_of_sysroots, installed_sysroots, version_of
from ourocc.driver.system import canonical_triple
from ourocc.preprocess.headers import read_file

_MAX_RESPONSE_FILES: Final = 2000
_STAGES: Final = {
    "-E": iv.PREPROCESS,
    "-fsyntax-only": iv.CHECK,
    "--emit-ir": iv.EMIT_IR,
    "-S": iv.EMIT_ASSEMBLY,
    "-c": iv.EMIT_OBJECT,
}
_KINDS: Final = {
    ".c": iv.C,
    ".h": iv.C_HEADER,
    ".i": iv.PREPROCESSED_C,
    ".ir": iv.IR,
    ".s": iv.ASSEMBLY,
    ".S": iv.ASSEMBLY_WITH_CPP,
    ".sx": iv.ASSEMBLY_WITH_CPP,
}
_OTHER_LANGUAGES: Final = ".C .c++ .cc .cp .cpp .cxx .f .f90 .hpp .ii .m .mm"
_STANDARDS: Final = {
    1989: "89 90 iso9899:1990",
    1994: "iso9899:199409",
    1999: "99 9x iso9899:1999",
    2011: "11 1x iso9899:2011",
    2017: "17 18 iso9899:2017 iso9899:2018",
    2023: "23 2x iso9899:2024",
    2026: "2y",
}
_LEVELS: Final = {"": 1, "fast": 3, "g": 1, "s": 2, "z": 2}


def parse_command_line(arguments: list[str]) -> Invocation:
    parser = _Parser(Invocation())
    parser.parse(arguments)
    given = parser.option_words.copy()
    if parser.spec_files:
        from ourocc.driver.specs import options_around

        before, after = options_around(given, parser.spec_files, parser.invocation)
        # The files test the options in force, which only a parse can tell. It has had no effects.
        arguments = before + parser.arguments + after
        parser = _Parser(Invocation())
        parser.parse(arguments)
    parser.invocation.option_words = given
    parser.finish()
    return parser.invocation


def without_inputs(invocation: Invocation) -> Invocation:
    """The same options, in objects that no translation has changed."""
    fresh = parse_command_line(invocation.option_words)
    fresh.add_default_directories()
    fresh.style = invocation.style  # which depends on where messages end up
    fresh.profile.has_one_input = invocation.profile.has_one_input
    return fresh


def with_more_options(invocation: Invocation, options: list[str]) -> Invocation:
    """The language and the settings, had the command line ended with these -O and -f options."""
    own = Invocation()
    own.language, own.settings = invocation.language.copy(), invocation.settings.copy()
    own.given, own.is_fast = invocation.given.copy(), invocation.is_fast
    own.unwind_tables = invocation.unwind_tables
    own.asynchronous_unwind_tables = invocation.asynchronous_unwind_tables
    own.profile.is_used = invocation.profile.is_used
    own.profile.promotes_calls = invocation.profile.promotes_calls
    parser = _Parser(own)
    for option in options:
        parser.option(option)
    parser.settle_code()
    return own


def without_negation(argument: str) -> str:
    is_negative = argument[2:5] == "no-" and argument[1] in "fm"
    return argument[:2] + argument[5:] if is_negative else argument


def _find(argument: str) -> str:
    """The longest name in the table that `argument` is, or begins with as a value's name."""
    if argument in table.OPTIONS:
        return argument
    for end in range(min(len(argument) - 1, 40), 1, -1):
        entry = table.OPTIONS.get(argument[:end])
        if entry is not None and (entry[0] == table.VALUE or entry[0] == table.SPECIAL_VALUE):
            return argument[:end]
    return ""


@final
class _Parser:
    def __init__(self, invocation: Invocation) -> None:
        self.invocation = invocation
        self.arguments: list[str] = []  # with the words of each response file in its place
        self.remaining: list[str] = []  # the next argument is last
        self.option_words: list[str] = []
        self.given = invocation.given
        self.target_name = ""  # as --target gave it
        self.color = "auto"
        self.for_preprocessor: list[str] = []
        self.machine_options: list[str] = []  # whose meaning depends on the target
        self.spec_files: list[str] = []
        self.plugins: list[str] = []
        self.response_files = 0

    def parse(self, arguments: list[str]) -> None:
        self.arguments, self.remaining = arguments.copy(), arguments[::-1]
        while self.remaining:
            argument = self.remaining.pop()
            if argument.startswith("@") and os.path.exists(argument[1:]):
                self.read_response_file(argument[1:])
            elif argument.startswith("-m"):
                self.option_words.append(argument)
                self.machine_options.append(argument)
            elif argument.startswith("-") and argument != "-":
                self.option_words.append(argument)
                self.option(argument)
            else:
                self.add_file(argument)

    def read_response_file(self, path: str) -> None:
        self.response_files += 1
        if self.response_files > _MAX_RESPONSE_FILES:
            raise UsageError(f"more than {_MAX_RESPONSE_FILES} response files; is there a cycle?")
        import shlex

        try:
            words = shlex.split(os.fsdecode(read_file(path)[0]))
        except ValueError as error:
            raise UsageError(f"{path}: {error}") from None
        after = len(self.arguments) - len(self.remaining)
        self.arguments[after - 1 : after] = words
        self.remaining.extend(words[::-1])

    def add_file(self, path: str) -> None:
        invocation = self.invocation
        suffix = os.path.splitext(path)[1]
        if not invocation.input_kind and suffix in _OTHER_LANGUAGES.split():
            raise UsageError(f"{path}: only C and assembly are supported")
        kind = invocation.input_kind or (
            iv.C if path == "-" else _KINDS.get(suffix, iv.LINKER_FILE)
        )
        invocation.inputs.append(Input(path, kind))
        if invocation.run:
            invocation.run_arguments = [path, *self.remaining[::-1]]
            self.remaining.clear()

    def option(self, argument: str) -> None:
        if argument.startswith(("--print-", "--std=", "--pedantic", "--static", "--shared")):
            argument = argument[1:]
        if argument.startswith("-print-") and argument not in table.OPTIONS:
            meant = [name for name in table.OPTIONS if name.startswith(argument)]
            argument = meant[0] if len(meant) == 1 else argument  # as `--print-libgcc`
        long_name, _, given = argument.partition("=")
        if long_name in table.LONG_NAMES:
            is_apart = long_name == "--specs" and not given
            argument = table.LONG_NAMES[long_name] + (
                self.next_value(long_name) if is_apart else given
            )
        positive = without_negation(argument)
        if positive in table.OPTIONS and self.switch(positive, positive == argument):
            return
        name = _find(argument)
        if not name or argument == "-undefined":
            self.unlisted(argument, positive)
            return
        kind, target, _ = table.OPTIONS[name]
        value = argument[len(name) :]
        if not value and (kind == table.VALUE or kind == table.SPECIAL_VALUE):
            if name[-1] not in "=,-" and name not in ("-O", "-W", "-g"):
                value = self.next_value(name)
        if kind == table.ON or kind == table.OFF:
            self.store(target, kind == table.ON)
        elif kind == table.VALUE:
            self.store_text(target, name, value)
        else:
            self.special(target, name, value)

    def unlisted(self, argument: str, positive: str) -> None:
        from ourocc.driver.hints import is_among, is_hint

        head, equals, _ = positive.partition("=")
        if positive.startswith("-falign-") and positive + "=" in table.OPTIONS:
            set_alignment(self.invocation.settings, positive, int(positive != argument))
        elif is_among(head + equals, table.FOR_CPLUSPLUS):
            self.invocation.cplusplus_options.append(argument)
        elif argument.startswith("-mno-") and is_foreign(argument[5:]):
            return
        elif not is_hint(argument, positive):
            if any([argument.startswith(prefix) for prefix in table.REFUSED]):
                raise UsageError(f"option '{argument}' is not supported")
            raise UsageError(f"unrecognized command-line option '{argument}'{_advice(argument)}")

    def switch(self, name: str, on: bool) -> bool:
        kind, target, _ = table.OPTIONS[name]
        settings = self.invocation.settings
        if kind == table.SWITCH or kind == table.INVERSE:
            self.store(target, on == (kind == table.SWITCH))
            if on and name == "-ffast-math":
                self.store("language.rounding_math language.signalling_nans", False)
                self.invocation.language.excess_precision = "fast"
        elif kind == table.PASS:  # a new set, since a function's settings share the old one
            others = settings.disabled_passes - {target}
            settings.disabled_passes = others if on else others | {target}
        elif kind != table.FEATURE:
            return False
        elif on:
            settings.features |= with_implied([target])
            settings.disabled_features -= with_implied([target]) - {"mmx"} | {target}
        else:
            settings.features = without(settings.features, target)
            settings.disabled_features.add(target)
        return True

    def next_value(self, name: str) -> str:
        if not self.remaining:
            raise UsageError(f"missing argument to '{name}'")
        self.option_words.append(self.remaining[-1])
        return self.remaining.pop()

    def owner(self, path: str) -> tuple[object, str]:
        part, _, attribute = path.rpartition(".")
        return (getattr(self.invocation, part) if part else self.invocation), attribute

    def store(self, paths: str, value: object) -> None:
        for path in paths.split():
            owner, attribute = self.owner(path.lstrip("!"))
            setattr(owner, attribute, not value if path[0] == "!" else value)
            self.given.append(path.lstrip("!"))

    def store_text(self, path: str, name: str, text: str) -> None:
        owner, attribute = self.owner(path)
        old = getattr(owner, attribute)
        if isinstance(old, list):
            old.append(text)
        elif not isinstance(old, int):
            if not text and name == "-o":
                raise UsageError("the name of the output file is empty")
            if not text and name.startswith("-m"):
                raise UsageError(f"missing argument to '{name}'")
            self.store(path, text)
        elif text.isdecimal() and len(text) < 10:
            self.store(path, int(text))
        else:
            raise UsageError(f"'{name}' takes a number, not '{text}'")

    def special(self, case: str, name: str, value: str) -> None:
        invocation = self.invocation
        if case == "stage":
            invocation.stage = min(invocation.stage, _STAGES[name])
        elif case == "kind":
            invocation.input_kind = (
                "" if value == "none" else one_of(name, value, list(_KINDS.values()))
            )
        elif case == "run":
            invocation.run = True
        elif case == "target":
            invocation.triple, self.target_name = canonical_triple(value), value
            if not invocation.triple:
                raise UsageError(f"unknown target '{value}'")
        elif case == "mode":
            invocation.triple = canonical_triple("x86_64" if name == "-m64" else "i686")
            invocation.settings.is_16_bit = name == "-m16"
        elif case == "no floats":
            names = [X87, "sse", "mmx"] if "regs" in name else [X87]
            invocation.settings.disabled_features.update([name] if "fp-ret" in name else names)
        elif case == "for assembler":
            invocation.assembler_arguments.append(name)
        elif case == "hard floats":
            self.switch("-m80387", True)
        elif case == "query":
            invocation.queries.append(f"{name.rstrip('=')}={value}" if value else name)
        elif case == "prefixed":
            is_last = name == "-iwithprefix"
            path = "last_directories" if is_last else "preprocessor.directories"
            self.store_text(path, name, invocation.include_prefix + value)
        elif case == "define":
            macro, equals, text = value.partition("\n")[0].partition("=")
            line = f"#undef {value}" if name == "-U" else f"#define {macro} {text if equals else 1}"
            invocation.preprocessor.definitions.append(line + "/**/" * line.endswith("\\"))
        elif case == "prefix map":
            old, equals, new = value.rpartition("=")
            if not equals:
                raise UsageError(f"'{name}' takes OLD=NEW")
            if name != "-fdebug-prefix-map=":
                invocation.preprocessor.prefix_map.append((old, new))
            if name != "-fmacro-prefix-map=":
                invocation.settings.debug_prefix_map.append((old, new))
        elif case == "charset":
            is_input = name == "-finput-charset="
            path = "preprocessor.input_charset" if is_input else "language.execution_charset"
            self.store(path, _charset(name, value))
        elif case == "storage order":
            order = one_of(name, value, ["big-endian", "little-endian", "native"])
            invocation.language.big_endian_records = order == "big-endian"
        elif case == "dependencies":
            invocation.dependencies.wanted = True
            invocation.dependencies.system_headers = not name.startswith("-MM")
            if not name.endswith("D"):
                invocation.dependencies.replace_output = invocation.warnings.silent = True
                invocation.stage = iv.PREPROCESS
        elif case == "quoted target":
            invocation.dependencies.targets.append(quote_for_make(value))
        elif case.startswith("to "):
            self.forward(case, value.split(",") if name.endswith(",") else [value])
        elif case == "linker pair":
            is_joined = name == "-l" or (name == "-T" and "=" in value)
            self.forward("to linker", [name + value] if is_joined else [name, value])
        elif case == "linker flag":
            self.forward("to linker", ["--export-dynamic" if name.endswith("dynamic") else name])
        elif case == "temporaries":
            invocation.keep_temporaries = True
            invocation.keeps_temporaries_here = one_of(name, value, ["cwd", "obj"]) == "cwd"
        elif case == "plugin":
            deferral.require_own_process()
            self.plugins.append(value)
        elif case == "specs":
            self.spec_files.append(value)
        elif case == "threads":
            invocation.preprocessor.definitions.insert(0, "#define _REENTRANT 1")
            invocation.link.threads = True
        elif case == "profile":
            self.profile_option(name, value)
        elif case == "sanitise":
            invocation.sanitiser_options.append(name + value)
        elif case == "lto":
            self.lto_option(name, value)
        elif case in ("warning", "pedantic", "color", "plain", "format"):
            self.diagnostic_option(case, name, value)
        else:
            self.code_option(case, name, value)

    def lto_option(self, name: str, value: str) -> None:
        invocation = self.invocation
        number = int(value) if value.isdecimal() and len(value) < 10 else -1
        if name == "-flto-compression-level=":
            if not 0 <= number <= 19:
                raise UsageError(f"'{name}' takes a number from 0 to 19, not '{value}'")
            invocation.ir_compression = min(number, 9)  # zlib has no more
        elif number > 0 or value in ("auto", "jobserver"):
            self.switch("-flto", True)
            invocation.link.optimiser_jobs = max(number, 0)
        else:
            raise UsageError(f"'{name}' takes auto, jobserver or a number from 1, not '{value}'")

    def forward(self, case: str, words: list[str]) -> None:
        if case == "to linker":
            self.invocation.inputs.extend([Input(word, iv.LINKER_OPTION) for word in words])
        elif case == "to assembler":
            self.invocation.assembler_arguments.extend(words)
        else:
            for word in words:
                # Given to the preprocessor itself, these two take the name of the file.
                self.for_preprocessor.extend([word, "-MF"] if word in ("-MD", "-MMD") else [word])

    def profile_option(self, name: str, value: str) -> None:
        profile = self.invocation.profile
        if name == "-fprofile-update=":
            profile.update = one_of(name, value, ["atomic", "prefer-atomic", "single"])
        elif name == "-fprofile-reproducible=":
            profile.reproducible = one_of(name, value, ["multithreaded", "parallel-runs", "serial"])
        else:
            self.switch(name[:-1], True)
            self.store("profile.used_path" if "use" in name else "profile.directory", value)

    def diagnostic_option(self, case: str, name: str, value: str) -> None:
        warnings = self.invocation.warnings
        if case == "pedantic":
            warnings.switch("pedantic")
            warnings.pedantic_errors = warnings.pedantic_errors or name == "-pedantic-errors"
        elif case == "color":
            default = "never" if name.startswith("-fno-") else "always"
            self.color = one_of(name, value or default, ["always", "never", "auto"])
        elif case == "format":
            formats = "text json json-file json-stderr sarif sarif-file sarif-stderr".split()
            self.invocation.style.format = one_of(name, value, formats)
        elif case == "plain":
            self.color = "never"
            self.invocation.style.carets = False
        elif value == "fatal-errors":
            self.invocation.style.max_errors = 1
        elif not warnings.switch(value or "extra"):
            head, equals, _ = value.partition("=")
            if f"-W{head}{equals}" not in table.FOR_CPLUSPLUS.split():
                raise UsageError(f"unrecognized command-line option '-W{value}'")
            self.invocation.cplusplus_options.append("-W" + value)

    def code_option(self, case: str, name: str, value: str) -> None:
        language = self.invocation.language
        settings = self.invocation.settings
        if case == "standard":
            self.set_standard("c89" if name == "-ansi" else value)
        elif case == "no builtin":
            language.disabled_builtins.add(value)
        elif case == "packing":
            language.struct_packing = int(one_of(name, value or "1", ["1", "2", "4", "8", "16"]))
        elif case == "flexible":
            language.strict_flexible_arrays = int(one_of(name, value or "3", ["0", "1", "2", "3"]))
        elif case == "passes":
            self.invocation.settings.only_passes = value.split(",") if value else []
        elif case == "excess":
            language.excess_precision = one_of(name, value, ["fast", "standard"])
        elif case == "contraction":
            language.contraction = one_of(name, value, ["fast", "off", "on"])
        elif case == "vector width":
            settings.preferred_vector_width = one_of(name, value, ["128", "256", "512", "none"])
        elif case == "remarks":
            settings.remarks = settings.remarks + _remarks(name + value)
        elif case == "fill":
            language.automatic_fill = one_of(name, value, ["uninitialized", "zero", "pattern"])
        elif case == "visibility":
            choices = ["default", "hidden", "protected", "internal"]
            language.default_visibility = one_of(name, value, choices)
        elif case == "level":
            if value not in _LEVELS and not (value.isdecimal() and len(value) < 10):
                raise UsageError(f"option '-O{value}' is not supported")
            settings.level = _LEVELS[value] if value in _LEVELS else min(int(value), 3)
            settings.for_size, settings.for_debugging = value in ("s", "z"), value == "g"
            self.invocation.is_fast = value == "fast"
        elif case == "relocation":
            model = SHARED_LIBRARY if name.lower().endswith("pic") else PIE
            if not name.startswith("-fno-"):
                settings.relocation_model = model
                self.given.append("settings.relocation_model")
            elif model == SHARED_LIBRARY or settings.relocation_model == PIE:
                settings.relocation_model = FIXED_ADDRESS
        else:
            set_generator_option(settings, case, name, value)
            if case == "parameter" and value.startswith(("asan", "tsan")):
                self.invocation.sanitiser_options.append(value.replace("_", "-"))

    def set_standard(self, name: str) -> None:
        language = self.invocation.language
        language.gnu = name.startswith("gnu")
        for year, spellings in _STANDARDS.items():
            for spelling in spellings.split():
                if name in ([spelling] if ":" in spelling else ["c" + spelling, "gnu" + spelling]):
                    language.standard = year
                    return
        raise UsageError(f"unrecognized command-line option '-std={name}'")

    def finish(self) -> None:
        """Settle what depends on several options, whatever their order."""
        invocation = self.invocation
        self.parse(self.for_preprocessor)
        for path in self.plugins:
            expect_foreign_code()
            from ourocc.driver.plugins import passes_in

            invocation.settings.user_passes += passes_in(path)
        self.settle_records()
        if invocation.language.openmp and not invocation.link.threads:
            self.option("-pthread")
        for option in self.machine_options:
            if option.endswith("fix-cortex-a53-843419"):
                if not invocation.triple.startswith("aarch64"):
                    raise UsageError(f"option '{option}' is only for AArch64")
                self.option(option)
            elif invocation.triple.startswith(("x86_64", "i686")) or option.startswith("-mtune="):
                self.option(option)
            else:
                invocation.settings.machine_options.append(option)
        if "--version" in invocation.assembler_arguments:
            invocation.queries.append("-Wa,--version")
        files = [item for item in invocation.inputs if item.kind != iv.LINKER_OPTION]
        invocation.profile.has_one_input = len(files) == 1
        language = invocation.language
        if "language.gnu89_inline" not in self.given:
            language.gnu89_inline = language.standard < 1999
        if invocation.keeps_ir:  # the link finds out what the whole program is
            language.is_whole_program = False
        if not invocation.triple.endswith("-elf"):
            _choose_c_library(self.target_name, invocation)
        self.settle_machine()
        if invocation.triple.endswith("-elf"):
            from ourocc.driver.bare_metal import settle_bare_metal

            settle_bare_metal(invocation)
        if invocation.sanitiser_options:
            from ourocc.driver.sanitisers import settle_sanitisers

            settle_sanitisers(invocation)
        self.settle_code()
        if not language.gnu and language.standard < 2023:
            invocation.preprocessor.trigraphs = True
        if self.color == "auto":
            is_terminal = os.isatty(2) and os.environ.get("TERM", "dumb") != "dumb"
            invocation.style.color = is_terminal and not os.environ.get("NO_COLOR")
        else:
            invocation.style.color = self.color == "always"
        if invocation.preprocessor.missing_headers_are_generated:
            if not invocation.dependencies.replace_output:
                raise UsageError("'-MG' needs '-M' or '-MM'")

    def settle_records(self) -> None:
        """What objects say of the options, and how their debugging sections are stored."""
        invocation, settings = self.invocation, self.invocation.settings
        if settings.has_options_section or settings.names_options_in_producer:
            settings.recorded_options = " ".join(
                [each for each in self.option_words if _is_recorded(each)]
            )
        if settings.splits_debugging and settings.debug:
            if settings.dwarf_version < 5 or settings.describes_macros or invocation.keeps_ir:
                raise UsageError(
                    "'-gsplit-dwarf' is not supported with -g3, -flto or DWARF before 5"
                )
        if settings.debug_compression:
            option = "--compress-debug-sections=" + settings.debug_compression
            invocation.assembler_arguments.insert(0, option)

    def settle_machine(self) -> None:
        """The defaults and the refusals that depend on the target."""
        invocation, given, triple = self.invocation, self.given, self.invocation.triple
        if "unwind_tables" not in given:
            invocation.unwind_tables = triple.startswith("aarch64")
        elif triple.startswith("riscv") and "asynchronous_unwind_tables" not in given:
            invocation.asynchronous_unwind_tables = False  # GCC has no such default there
        if invocation.settings.callee_pops:
            invocation.language.usual_convention = "stdcall"
        if "settings.returns_records_in_registers" in given and not triple.startswith("i686"):
            if not invocation.settings.returns_records_in_registers:
                names = "'-fpcc-struct-return' and '-fno-reg-struct-return'"
                raise UsageError(f"{names} are only for i686")

    def settle_code(self) -> None:
        """The part that a function's own options can unsettle."""
        invocation, given = self.invocation, self.given
        language, settings = invocation.language, invocation.settings
        if "settings.keep_frame_pointer" not in given:
            is_asked_for = "-mno-omit-leaf-frame-pointer" in settings.machine_options
            settings.keep_frame_pointer = settings.level == 0 or is_asked_for
        if "language.keeps_order" not in given:
            language.keeps_order = settings.level == 0
        for path in table.FAST_MATH.split():
            if path.lstrip("!") not in given:
                setattr(language, path.partition(".")[2], invocation.is_fast != (path[0] == "!"))
        if "language.exceptions" not in given:
            language.exceptions = language.traps_unwind
        if language.signed_overflow_wraps and language.signed_overflow_traps:
            last = [path for path in given if path.startswith("language.signed_overflow")][-1]
            language.signed_overflow_wraps = last.endswith("wraps")
            language.signed_overflow_traps = last.endswith("traps")
        has_tables = invocation.unwind_tables or invocation.asynchronous_unwind_tables
        settings.unwind_tables = has_tables or language.exceptions or language.traps_unwind


def _is_recorded(option: str) -> bool:
    """Those that shape the code, and hold no path."""
    if not option.startswith(("-f", "-g", "-m", "-O", "-std=")) or "/" in option:
        return False
    return not any([part in option for part in ("-prefix-map", "diagnostics", "gcc-switches")])


def _remarks(option: str) -> list[str]:
    """Only the vectoriser makes any."""
    words = option.split("-")[3:]
    kinds = ["optimized", "missed"] if "all" in words else [w for w in words if w != "vec"]
    if "vec" not in words or not set(words) <= {"vec", "all", "optimized", "missed"}:
        raise UsageError(f"option '{option}' is not supported; -fopt-info-vec[-missed|-all] is")
    return kinds or ["optimized"]


def _choose_c_library(name: str, invocation: Invocation) -> None:
    """What follows `linux` in a triple names a C library, and may name another ABI."""
    before, linux, after = name.partition("-linux")
    environment, dot, version = after.partition(".")
    wanted = invocation.triple + dot + version
    is_known = environment in ("", "-gnu", "-musl") and before.count("-") <= (1 if linux else 0)
    if not is_known or (dot and (environment != "-gnu" or not version_of(wanted))):
        raise UsageError(f"the target '{name}' is not supported; '{invocation.triple}' is")
    if environment == "-musl":
        invocation.wants_musl = True
        if "musl" not in invocation.system().loader():
            advice = "install its development files, or name one with --sysroot"
            raise UsageError(f"the target '{name}' needs a musl system: {advice}")
    elif not invocation.sysroot:
        fitting = [each for each in installed_sysroots() if each.startswith(wanted + ".")]
        if dot and wanted not in installed_sysroots():
            raise UsageError(f"'{wanted}' is not installed: run 'ourocc-sysroot add {wanted}'")
        if dot or (fitting and invocation.system().lacks_c_library()):
            invocation.sysroot = os.path.join(folder_of_sysroots(), wanted if dot else fitting[0])


def _charset(option: str, name: str) -> str:
    """Empty for UTF-8. Source text and the C library's functions both rely on ASCII."""
    ascii = bytes(range(128))
    try:
        if ascii.decode(name).encode(name) == ascii.decode(name).encode() == ascii:
            return "" if name.upper() in ("UTF-8", "UTF8") else name
    except (LookupError, ValueError):
        pass
    raise UsageError(f"'{option}' does not support '{name}'; it takes a superset of ASCII")


def _advice(argument: str) -> str:
    from difflib import get_close_matches

    from ourocc.driver.hints import every_hint

    matches = get_close_matches(argument, [*table.OPTIONS, *every_hint()], 1, 0.85)
    return f"; did you mean '{matches[0]}'?" if matches else ""
