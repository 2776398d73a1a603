"""Everything that one command line asks for."""

import os
from typing import Final, final

from mypy_extensions import i64

from ourocc.base.language import Language
from ourocc.base.render import Style
from ourocc.base.settings import Settings
from ourocc.base.warnings import WarningPolicy
from ourocc.driver.system import DEFAULT_TRIPLE, System, package_directory
from ourocc.preprocess.options import PreprocessorOptions

# Where to stop. Of several, the earliest wins.
PREPROCESS: Final = 0
CHECK: Final = 1
EMIT_IR: Final = 2
EMIT_ASSEMBLY: Final = 3
EMIT_OBJECT: Final = 4
LINK: Final = 5

# The kinds of input, by their -x names.
C: Final = "c"
C_HEADER: Final = "c-header"
PREPROCESSED_C: Final = "cpp-output"
IR: Final = "ir"
ASSEMBLY: Final = "assembler"
ASSEMBLY_WITH_CPP: Final = "assembler-with-cpp"
LINKER_FILE: Final = "linker file"
LINKER_OPTION: Final = "linker option"


class UsageError(Exception):
    """A fault in the command line or the files that it names."""


def one_of(name: str, value: str, choices: list[str]) -> str:
    if value not in choices:
        listed = ", ".join(sorted(set(choices)))
        raise UsageError(f"'{name}' does not support '{value}'; it takes {listed}")
    return value


@final
class Input:
    def __init__(self, text: str, kind: str) -> None:
        self.text = text
        self.kind = kind

    def is_source(self) -> bool:
        return self.kind != LINKER_FILE and self.kind != LINKER_OPTION


@final
class DependencyOptions:
    def __init__(self) -> None:
        self.wanted = False
        self.replace_output = False
        self.system_headers = True
        self.file = ""
        self.targets: list[str] = []
        self.phony_headers = False


@final
class LinkOptions:
    def __init__(self) -> None:
        self.directories: list[str] = []
        self.linker = ""
        self.shared = False
        self.static = False
        self.static_pie = False
        self.pie = True
        self.relocatable = False
        self.start_files = True
        self.default_libraries = True
        self.c_library = True
        self.threads = False
        self.optimises = True  # the objects that hold IR
        self.optimiser_jobs: i64 = 0  # as in -flto=N; 0 leaves it to `Invocation.jobs`
        self.reports_optimising = False


@final
class ProfileOptions:
    def __init__(self) -> None:
        self.generates = False
        self.is_used = False
        # Values are the targets of indirect calls. The first of these overrides the other two.
        self.has_values: bool | None = None
        self.counts_values = False
        self.reads_values = False
        self.promotes_calls = True
        self.directory = ""
        self.used_path = ""  # as -fprofile-use gave it
        self.prefix_path = ""
        self.update = ""
        self.reproducible = "serial"
        self.is_partial = False
        self.filters = ""
        self.exclusions = ""
        self.notes_path = ""  # for coverage, as is the next
        self.has_absolute_paths = False
        self.has_one_input = False  # which bears on the name of its profile


@final
class Invocation:
    def __init__(self) -> None:
        self.language = Language()
        self.settings = Settings()
        self.preprocessor = PreprocessorOptions()
        self.warnings = WarningPolicy()
        self.style = Style()
        self.dependencies = DependencyOptions()
        self.link = LinkOptions()
        self.profile = ProfileOptions()
        self.sanitiser_options: list[str] = []  # in order, with their parameters
        self.keeps_ir = False  # in objects: -flto
        self.ir_compression: i64 = 1
        self.static_libgcc = False
        self.stack_usage = False
        self.fixes_erratum_843419 = True  # of the Cortex-A53, which the linker works around
        self.option_words: list[str] = []  # the command line, less its files
        self.given: list[str] = []  # the attributes that options have set, in order
        self.unwind_tables = False
        self.asynchronous_unwind_tables = True
        self.is_fast = False  # -Ofast
        self.cplusplus_options: list[str] = []
        self.inputs: list[Input] = []  # in order, with the linker's options among them
        self.input_kind = ""  # from the latest -x
        self.output = ""
        self.stage: i64 = LINK
        self.triple = DEFAULT_TRIPLE
        self.sysroot = ""
        self.wants_musl = False
        self.program_directories: list[str] = []
        self.last_directories: list[str] = []
        self.include_prefix = package_directory("")
        self.assembler_arguments: list[str] = []
        self.standard_includes = True
        self.gnu_macros = True
        self.preprocessed = False
        self.char_is_signed: bool | None = None
        self.dump_macros = False
        self.time_report = False
        self.list_headers = False
        self.keep_temporaries = False
        self.keeps_temporaries_here = False
        self.verbose = False
        self.dry_run = False
        self.jobs: i64 = 0  # 0 takes one a processor
        self.queries: list[str] = []  # options such as --version, which print something
        self.run = False
        self.run_arguments: list[str] = []
        self._system: System | None = None  # it remembers the folders that it has found

    def system(self) -> System:
        known = self._system
        if known is None or known.triple != self.triple or known.root != self.sysroot.rstrip("/"):
            known = self._system = System(self.triple, self.sysroot, self.wants_musl)
        return known

    def prefixes(self) -> list[str]:
        """Of -B. One that names a folder gets its slash."""
        return [
            os.path.join(each, "") if os.path.isdir(each) else each
            for each in self.program_directories
        ]

    def prefixed(self, name: str) -> str:
        """The first file that -B leads to, if there is one."""
        paths = [each + name for each in self.prefixes()]
        return next((path for path in paths if os.path.isfile(path)), "")

    def links_outside(self) -> bool:
        return self.link.linker != "ourocc" and bool(self.link.linker or self.prefixed("ld"))

    def add_default_directories(self) -> None:
        """Complete the header search path from the environment and the system."""
        options = self.preprocessor
        options.directories += _from_environment("CPATH")
        options.system_directories += [each + "include" for each in self.prefixes()]
        options.system_directories += _from_environment("C_INCLUDE_PATH")
        if self.standard_includes:
            options.system_directories += self.system().include_directories()
            if self.language.hosted:
                options.implicit_include = "stdc-predef.h"
        options.system_directories += self.last_directories
        if self.settings.sanitisers and self.standard_includes:  # for <sanitizer/...>
            options.system_directories += [p + "/include" for p in self.system().gcc_directories()]
        for paths in [options.quote_directories, options.directories, options.system_directories]:
            for index, path in enumerate(paths):
                if path.startswith("="):
                    paths[index] = self.sysroot + path[1:]


def _from_environment(name: str) -> list[str]:
    value = os.environ.get(name)
    return [path or "." for path in value.split(":")] if value else []
