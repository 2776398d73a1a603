"""GNU as's command line, which is also what `-Wa,` passes."""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.sections import AssemblyError

# The last word is the version of GNU as whose input this assembler takes; Linux checks it.
VERSION_BANNER: Final = "GNU assembler (ourocc, a compatible implementation) 2.40"
# For -v. Scripts read this version to learn which instructions there are.
INSTRUCTIONS_BANNER: Final = (
    "ourocc has the x86 instructions of GNU assembler version 2.30, and the directives of 2.40"
)

_WITH_VALUE: Final = ("-o", "-I", "--defsym", "--target")
_COMPRESS: Final = "compress-debug-sections"
# These ask for what is done anyway.
_HARMLESS: Final = ("--no-pad-sections", "-Qy")


@final
class Options:
    def __init__(self, arguments: list[str], is_command: bool = False) -> None:
        """Raises AssemblyError for an option that is not implemented, or only for `ourocc-as`."""
        self.inputs: list[str] = []
        self.output = ""
        self.target = ""
        self.bits: i64 = 0
        self.include_paths: list[str] = []
        self.definitions: list[str] = []
        self.for_target: list[str] = []
        self.shows_version = False
        self.announces_version = False  # on standard error, and then goes on
        self.shows_help = False
        self.hides_warnings = False
        self.has_fatal_warnings = False
        self.stack_flags: str | None = None  # of a .note.GNU-stack to add
        self.compresses_debugging = False
        self.marks_lines = False  # make a line table for the assembly source itself
        self.dwarf_version: i64 = 0  # 0 to choose by whether there is a file 0
        rest = arguments[::-1]
        while rest:
            argument = rest.pop()
            if argument in _WITH_VALUE:
                if not rest:
                    raise AssemblyError(f"assembler option '{argument}' needs a value")
                self.set_value(argument, rest.pop())
            elif argument.startswith(("--defsym=", "--target=")):
                self.set_value(argument[:8], argument[9:])
            elif argument.startswith(("-I", "-o")):
                self.set_value(argument[:2], argument[2:])
            elif argument == "-" or not argument.startswith("-"):
                self.inputs.append(argument)
            else:
                self.set_flag(argument)
            if not is_command and (self.inputs or self.output or self.target or self.shows_help):
                raise AssemblyError(f"'{argument}' cannot be passed to the assembler")

    def set_value(self, option: str, value: str) -> None:
        if option == "-o":
            self.output = value
        elif option == "-I":
            self.include_paths.append(value)
        elif option == "--target":
            self.target = value
        elif "=" in value:
            self.definitions.append(value)
        else:
            raise AssemblyError(f"'--defsym {value}' is not of the form name=value")

    def set_flag(self, option: str) -> None:
        name = option.lstrip("-")
        if name == "32" or name == "64":
            self.bits = int(name)
        elif name == "version":
            self.shows_version = True
        elif name == "v":
            self.announces_version = True
        elif name == "help":
            self.shows_help = True
        elif name in ("W", "no-warn", "warn", "fatal-warnings"):
            self.hides_warnings = name == "W" or name == "no-warn"
            self.has_fatal_warnings = name == "fatal-warnings"
        elif name == "noexecstack" or name == "execstack":
            self.stack_flags = "x" if name == "execstack" else ""
        elif name.removeprefix("no").removesuffix("=zlib").removesuffix("=none") == _COMPRESS:
            self.compresses_debugging = name in (_COMPRESS, _COMPRESS + "=zlib")
        elif name == "g" or name == "gen-debug":
            self.marks_lines = True
        elif name in ("gdwarf2", "gdwarf-2", "gdwarf-3", "gdwarf-4", "gdwarf-5"):
            self.marks_lines = True
            self.dwarf_version = max(3, int(name[-1]))
        elif option.startswith(("-m", "-E", "-f")):
            self.for_target.append(option)
        elif option.startswith("-a") and not option[2:].partition("=")[0].strip("cdghlmns"):
            raise AssemblyError(f"'{option}' asks for a listing, which is not supported")
        elif option not in _HARMLESS:
            raise AssemblyError(f"unrecognized assembler option '{option}'")
