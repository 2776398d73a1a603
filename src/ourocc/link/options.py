"""GNU ld's command line."""

import os
from collections.abc import Callable
from typing import Final, final

from mypy_extensions import i64

from ourocc.base import huge_pages
from ourocc.elf import constants as elf
from ourocc.elf.libraries import read_tables
from ourocc.elf.records import decode_name
from ourocc.link.model import LinkError

# Linux and libtool look for "GNU ld" first, and last for the version whose features are here.
VERSION_BANNER: Final = "GNU ld (ourocc, a compatible implementation) 2.40"

# Kinds of item in the list of inputs.
FILE: Final = 0
LIBRARY: Final = 1
SCRIPT: Final = 2
START_GROUP: Final = 3
END_GROUP: Final = 4
DEFINITION: Final = 5  # --defsym
ADDRESSES: Final = 6  # --just-symbols
FIRST_FILE: Final = 7  # a script's STARTUP

# The switches that hold from where they stand, as bits.
STATIC: Final = 1
AS_NEEDED: Final = 2
WHOLE_ARCHIVE: Final = 4
BINARY: Final = 8
COPY_NEEDED: Final = 16

_MODES: Final = {
    "as-needed": AS_NEEDED,
    "copy-dt-needed-entries": COPY_NEEDED,
    "whole-archive": WHOLE_ARCHIVE,
}
_MAX_RESPONSE_FILES: Final = 1000

_ALIASES: Final = {
    "(": "start-group",
    ")": "end-group",
    "Bdynamic": "dy",
    "Bshareable": "shared",
    "Bstatic": "static",
    "E": "export-dynamic",
    "F": "filter",
    "L": "library-path",
    "M": "print-map",
    "N": "omagic",
    "P": "depaudit",
    "R": "just-symbols",
    "S": "strip-debug",
    "T": "script",
    "Ur": "relocatable",
    "X": "discard-locals",
    "add-needed": "copy-dt-needed-entries",
    "b": "format",
    "call_shared": "dy",
    "d": "define-common",
    "dT": "default-script",
    "dc": "define-common",
    "dn": "static",
    "dp": "define-common",
    "e": "entry",
    "f": "auxiliary",
    "h": "soname",
    "i": "relocatable",
    "I": "dynamic-linker",
    "l": "library",
    "n": "nmagic",
    "no-add-needed": "no-copy-dt-needed-entries",
    "non_shared": "static",
    "o": "output",
    "pic-executable": "pie",
    "q": "emit-relocs",
    "r": "relocatable",
    "s": "strip-all",
    "t": "trace",
    "u": "undefined",
    "warn-shared-textrel": "warn-textrel",
    "x": "discard-all",
    "y": "trace-symbol",
}
# Switches that are only looked up later.
_SWITCHES: Final = (
    "Bsymbolic Bsymbolic-functions define-common discard-all discard-locals discard-none "
    "default-symver dynamic-list-data emit-relocs gc-keep-exported help nmagic noinhibit-exec "
    "nostdlib print-map relocatable shared strip-all strip-debug trace V v verbose version "
    "cref print-memory-usage warn-common warn-unresolved-symbols no-warn-mismatch "
    "no-warn-search-mismatch"
)
# Those with a `no-` form too. The last one given wins, as it does among rivals.
_TOGGLES: Final = (
    "allow-multiple-definition allow-shlib-undefined apply-dynamic-relocs check-sections "
    "eh-frame-hdr export-dynamic fatal-warnings fix-cortex-a53-843419 gc-sections omagic pie "
    "error-execstack error-rwx-segments warn-textrel print-gc-sections relax undefined-version "
    "print-icf-sections warn-execstack warn-rwx-segments"
)
_RIVALS: Final[list[list[str]]] = [
    ["Bsymbolic", "Bsymbolic-functions"],
    ["discard-all", "discard-locals", "discard-none"],
    ["nmagic", "omagic"],
    ["strip-all", "strip-debug"],
]
# Options with a value. Each keeps the list of all that it was given.
_VALUED: Final = (
    "audit auxiliary compress-debug-sections default-script defsym depaudit dependency-file "
    "dynamic-linker dynamic-list entry exclude-libs export-dynamic-symbol "
    "export-dynamic-symbol-list filter fini format hash-style icf image-base init just-symbols "
    "library library-path m Map O "
    "oformat orphan-handling output package-metadata plugin plugin-opt require-defined rpath "
    "rpath-link script section-start soname sort-common sort-section sysroot Tbss Tdata "
    "Ttext Ttext-segment trace-symbol undefined unresolved-symbols version-script wrap z"
)
_INPUTS: Final[dict[str, int]] = {
    "defsym": DEFINITION,
    "just-symbols": ADDRESSES,
    "library": LIBRARY,
    "script": SCRIPT,
}
# These ask for what is done anyway, or bear only on GNU ld's own speed, memory or C++ names.
_MOOT: Final = (
    "EL demangle no-demangle g no-keep-memory "
    "no-ld-generated-unwind-info pic-veneer reduce-memory-overheads warn-once no-relax-gp "
    "no-fix-cortex-a53-835769"
)
_CHOICES: Final = {
    "compress-debug-sections": "none zlib zlib-gabi",
    "hash-style": "sysv gnu both",
    "icf": "all safe none",
    "oformat": "binary elf64-x86-64 elf32-i386 elf64-littleaarch64 elf64-littleriscv",
    "orphan-handling": "place warn error discard",
    "sort-common": "ascending descending",
    "sort-section": "name alignment",
    "unresolved-symbols": "ignore-all report-all ignore-in-object-files ignore-in-shared-libs",
}
# Each -z keyword, as the switch that it sets or clears.
_KEYWORDS: Final = {
    "defs": "defs",
    "undefs": "no-defs",
    "execstack": "execstack",
    "noexecstack": "no-execstack",
    "muldefs": "allow-multiple-definition",
    "now": "now",
    "lazy": "no-now",
    "relro": "relro",
    "norelro": "no-relro",
    "separate-code": "separate-code",
    "noseparate-code": "no-separate-code",
    "text": "text",
    "notext": "no-text",
    "textoff": "no-text",
    "nocopyreloc": "no-copyreloc",
    "pack-relative-relocs": "pack-relative-relocs",
    "nopack-relative-relocs": "no-pack-relative-relocs",
    "start-stop-gc": "start-stop-gc",
    "nostart-stop-gc": "no-start-stop-gc",
    "combreloc": "combreloc",
    "nocombreloc": "no-combreloc",
    "force-bti": "force-bti",
    "ibt": "ibt",
    "shstk": "shstk",
}
_LOADER_FLAGS: Final = {
    "global": elf.DF_1_GLOBAL,
    "globalaudit": elf.DF_1_GLOBAUDIT,
    "initfirst": elf.DF_1_INITFIRST,
    "interpose": elf.DF_1_INTERPOSE,
    "nodefaultlib": elf.DF_1_NODEFLIB,
    "nodelete": elf.DF_1_NODELETE,
    "nodlopen": elf.DF_1_NOOPEN,
    "origin": elf.DF_1_ORIGIN,
}


@final
class Input:
    def __init__(self, kind: i64, name: str, mode: i64) -> None:
        self.kind = kind
        self.name = name
        self.mode = mode


@final
class Options:
    def __init__(self, arguments: list[str], skips_faults: bool = False) -> None:
        self.inputs: list[Input] = []
        self.switches: dict[str, bool] = {}
        self.values: dict[str, list[str]] = {name: [] for name in _VALUED.split()}
        self.known_switches = set(_switch_names())
        self.mode: i64 = 0
        self.saved_modes: list[int] = []
        self.build_id = ""
        self.loader_flags: i64 = 0
        self.sizes: dict[str, int] = {}  # from -z name=size
        self.response_files: list[str] = []
        rest = expand_response_files(arguments, self.response_files)[::-1]
        while rest:
            try:
                self.read(rest.pop(), rest)
            except LinkError:
                if not skips_faults:
                    raise
        self.is_relocatable = self.on("relocatable")
        self.is_shared = self.on("shared")
        self.is_pie = self.on("pie") and not self.is_shared and not self.is_relocatable
        self.is_pic = self.is_shared or self.is_pie
        self.reports_undefined = self.on("defs", not self.is_shared)
        self.checks_libraries = not self.on("allow-shlib-undefined", self.is_shared)
        if (self.values["filter"] or self.values["auxiliary"]) and not self.is_shared:
            raise LinkError("--filter and --auxiliary need -shared")
        self.keeps_relocations = self.is_relocatable or self.on("emit-relocs")
        if self.is_relocatable and self.is_shared:
            raise LinkError("-r and -shared cannot be used together")
        if self.is_relocatable and self.last("icf", "none") != "none":
            raise LinkError("-r and --icf cannot be used together")
        if self.keeps_relocations and self.on("strip-all"):
            self.switches.update({"strip-all": False, "strip-debug": True})

    def on(self, switch: str, default: bool = False) -> bool:
        return self.switches.get(switch, default)

    def own_name(self) -> str:
        """What the output is known by."""
        return self.last("soname") or os.path.basename(self.last("output", "a.out"))

    def files(self, find: Callable[[str], str]) -> list[str]:
        """Those that are read, besides the inputs. From now on, each is where `find` says."""
        paths = self.response_files.copy()
        for name in ("version-script", "dynamic-list", "export-dynamic-symbol-list"):
            self.values[name] = [find(path) for path in self.values[name]]
            paths += self.values[name]
        return paths

    def lists_symbols(self) -> bool:
        """Whether some stay open to interposition, whatever -Bsymbolic says."""
        lists = ("dynamic-list", "export-dynamic-symbol", "export-dynamic-symbol-list")
        return self.on("dynamic-list-data") or any([self.values[name] for name in lists])

    def last(self, option: str, default: str = "") -> str:
        values = self.values[option]
        return values[-1] if values else default

    def read(self, argument: str, rest: list[str]) -> None:
        if not argument.startswith("-"):
            self.inputs.append(Input(FILE, argument, self.mode))
            return
        word = argument[2:] if argument.startswith("--") else argument[1:]
        name, equals, value = word.partition("=")
        name = _ALIASES.get(name, name)
        is_output = argument.startswith("-o") and len(argument) > 2  # -omagic names a file
        if name == "build-id":
            self.build_id = "" if value == "none" else value or "sha1"
        elif name == "sort-common":
            self.set_value(name, value or "descending")
        elif name in self.values and not is_output and (len(word) == 1 or word[1] != "="):
            if not equals and not rest:
                raise LinkError(f"option '{argument}' needs a value")
            self.set_value(name, value if equals else rest.pop())
        elif is_output or not self.set_switch("" if equals else name):
            letter = _ALIASES.get(word[:1], word[:1])
            # -export-foo is a misspelt long option, not an entry point called xport-foo.
            is_joined = word[:1] in "lLoTOzmIR" or (word[:1] in "euhy" and "-" not in word)
            if argument.startswith("--") or letter not in self.values or not is_joined:
                raise LinkError(f"unrecognized linker option '{argument}'")
            self.set_value(letter, word[1:])

    def set_switch(self, name: str) -> bool:
        plain = name.removeprefix("no-")
        if plain in _MODES:
            self.set_mode(_MODES[plain], plain == name)
        elif name == "static" or name == "dy":
            self.set_mode(STATIC, name == "static")
        elif name == "start-group" or name == "end-group":
            self.inputs.append(Input(START_GROUP if name[0] == "s" else END_GROUP, "", 0))
        elif name == "push-state":
            self.saved_modes.append(self.mode)
        elif name == "pop-state":
            if not self.saved_modes:
                raise LinkError("--pop-state without --push-state")
            self.mode = self.saved_modes.pop()
        elif name == "no-undefined":
            self.switches["defs"] = True
        elif name == "no-dynamic-linker":
            self.switches["interpreter"] = False
        elif name == "enable-new-dtags" or name == "disable-new-dtags":
            self.switches["new-dtags"] = name[0] == "e"
        elif name == "error-unresolved-symbols":
            self.switches["warn-unresolved-symbols"] = False
        elif name == "Bno-symbolic":
            self.switches.update({"Bsymbolic": False, "Bsymbolic-functions": False})
        elif name in self.known_switches:
            for rivals in _RIVALS:
                if name in rivals:
                    self.switches.update(dict.fromkeys(rivals, False))
            self.switches[plain] = plain == name
            if name == "omagic" or name == "nmagic":
                self.set_mode(STATIC, True)
        else:
            return name in _MOOT.split()
        return True

    def set_mode(self, bit: i64, is_on: bool) -> None:
        self.mode = self.mode | bit if is_on else self.mode & ~bit

    def set_value(self, name: str, value: str) -> None:
        if name in _CHOICES and value not in _CHOICES[name].split():
            raise LinkError(f"--{name} takes one of: {_CHOICES[name]}")
        if name == "just-symbols" and not os.path.isfile(value):
            name = "rpath"
        self.values[name].append(value)
        if name in _INPUTS:
            self.inputs.append(Input(_INPUTS[name], value, self.mode))
        elif name == "unresolved-symbols":
            self.switches["defs"] = value in ("report-all", "ignore-in-shared-libs")
            self.switches["allow-shlib-undefined"] = value in (
                "ignore-all",
                "ignore-in-shared-libs",
            )
        elif name == "dynamic-linker":
            self.switches["interpreter"] = True
        elif name == "format":
            if value != "binary" and value != "default" and not value.startswith("elf"):
                raise LinkError(f"input format '{value}' is not supported")
            self.set_mode(BINARY, value == "binary")
        elif name == "z":
            self.set_keyword(value)

    def set_keyword(self, keyword: str) -> None:
        name, _, value = keyword.partition("=")
        if keyword in _KEYWORDS:
            switch = _KEYWORDS[keyword]
            self.switches[switch.removeprefix("no-")] = not switch.startswith("no-")
        elif keyword in _LOADER_FLAGS:
            self.loader_flags |= _LOADER_FLAGS[keyword]
        elif name in ("max-page-size", "common-page-size", "stack-size"):
            size = self.sizes[name] = parse_number(value, 10, "-z " + name)
            if size >> 62 or (name != "stack-size" and (size == 0 or size & (size - 1))):
                raise LinkError(f"'-z {keyword}' is not a valid size")
        else:
            raise LinkError(f"unrecognized linker option '-z {keyword}'")


def _switch_names() -> list[str]:
    return [*_SWITCHES.split(), *[no + name for name in _TOGGLES.split() for no in ("", "no-")]]


def parse_number(text: str, base: int, option: str) -> int:
    base = 8 if base == 10 and text.startswith("0") else base
    try:
        return abs(int(text, 16 if text.lower().startswith("0x") else base))
    except ValueError:
        raise LinkError(f"'{text}' is not a valid number for {option}") from None


def read_file(path: str, abridges_library: bool = False) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            tables = read_tables(file.fileno()) if abridges_library else None
            if tables is None:
                huge_pages.expect_more(8 * os.fstat(file.fileno()).st_size)
            return tables or file.read()
    except OSError as error:
        raise LinkError(f"cannot read '{path}': {error.strerror}") from None
    except ValueError:  # a damaged archive or script may name anything
        raise LinkError(f"{path!r} is not a file's name") from None


def expand_response_files(arguments: list[str], files: list[str]) -> list[str]:
    """With the words of each @file in its place. Their paths are added to `files`."""
    done: list[str] = []
    rest = arguments[::-1]
    while rest:
        argument = rest.pop()
        if not argument.startswith("@"):
            done.append(argument)
            continue
        files.append(argument[1:])
        if len(files) > _MAX_RESPONSE_FILES:
            raise LinkError(
                f"more than {_MAX_RESPONSE_FILES} response files; does one name itself?"
            )
        import shlex

        try:
            rest += shlex.split(decode_name(read_file(argument[1:])))[::-1]
        except ValueError as error:
            raise LinkError(f"{argument[1:]}: {error}") from None
    return done


def usage(emulations: str) -> str:
    """libtool reads the line of supported targets."""
    import textwrap

    def listed(words: list[str]) -> str:
        text = textwrap.fill(" ".join(words), 96, break_on_hyphens=False)
        return textwrap.indent(text, "  ")

    def spelt(name: str) -> str:
        return ("-" if len(name) == 1 or name[0].isupper() else "--") + name

    switches = (
        f"{_SWITCHES} {_TOGGLES} as-needed copy-dt-needed-entries whole-archive "
        "no-whole-archive static dy start-group end-group push-state pop-state build-id "
        "no-undefined no-dynamic-linker enable-new-dtags"
    )
    sizes = ["max-page-size=N", "common-page-size=N", "stack-size=N"]
    return f"""\
Usage: ourocc-ld [options] file...
The options mean what they do to GNU ld, and its one-letter forms work too.
Switches, many with a --no- form:
{listed([spelt(name) for name in sorted(switches.split())])}
Options with a value:
{listed([spelt(name) for name in _VALUED.split()])}
Keywords for -z:
{listed([*_KEYWORDS, *_LOADER_FLAGS, *sizes])}
ourocc-ld: supported targets: {_CHOICES["oformat"]}
ourocc-ld: supported emulations: {emulations}
"""
