"""GNU ld's command line."""

import os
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

# The switches that hold from where they stand, as bits.
STATIC: Final = 1
AS_NEEDED: Final = 2
WHOLE_ARCHIVE: Final = 4
BINARY: Final = 8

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
    "R": "rpath",
    "S": "strip-debug",
    "T": "script",
    "Ur": "relocatable",
    "V": "v",
    "X": "discard-locals",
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
    "non_shared": "static",
    "o": "output",
    "pic-executable": "pie",
    "q": "emit-relocs",
    "r": "relocatable",
    "s": "strip-all",
    "t": "trace",
    "u": "undefined",
    "x": "discard-all",
    "y": "trace-symbol",
}
# Switches that are only looked up later. Each has a `no-` form, and the last one given wins.
_SWITCHES: Final = (
    "allow-multiple-definition allow-shlib-undefined apply-dynamic-relocs Bsymbolic "
    "Bsymbolic-functions check-sections define-common discard-all discard-locals discard-none "
    "default-symver dynamic-list-data eh-frame-hdr emit-relocs export-dynamic fatal-warnings "
    "fix-cortex-a53-843419 gc-keep-exported gc-sections help nmagic noinhibit-exec nostdlib "
    "omagic pie print-gc-sections print-map relax relocatable shared strip-all strip-debug "
    "trace undefined-version v verbose version warn-common warn-execstack "
    "warn-unresolved-symbols"
)
# Options with a value. Each keeps the list of all that it was given.
_VALUED: Final = (
    "auxiliary compress-debug-sections default-script defsym dependency-file dynamic-linker "
    "dynamic-list entry exclude-libs export-dynamic-symbol export-dynamic-symbol-list filter "
    "fini format hash-style image-base init library library-path m Map O oformat "
    "orphan-handling output plugin plugin-opt require-defined rpath rpath-link script "
    "section-start soname sort-section sysroot Tbss Tdata Ttext Ttext-segment trace-symbol "
    "undefined unresolved-symbols version-script wrap z"
)
# These ask for what is done anyway, or bear only on GNU ld's own speed, memory or C++ names.
_MOOT: Final = (
    "EL demangle no-demangle g no-copy-dt-needed-entries no-add-needed no-keep-memory "
    "no-ld-generated-unwind-info no-warn-rwx-segments no-warn-mismatch no-warn-search-mismatch "
    "pic-veneer reduce-memory-overheads sort-common warn-once no-relax-gp no-error-execstack "
    "no-error-rwx-segments no-fix-cortex-a53-835769"
)
_CHOICES: Final = {
    "compress-debug-sections": "none zlib zlib-gabi",
    "hash-style": "sysv gnu both",
    "oformat": "binary elf64-x86-64 elf32-i386 elf64-littleaarch64 elf64-littleriscv",
    "orphan-handling": "place warn error discard",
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
    "ibt": "ibt",
    "shstk": "shstk",
}
_LOADER_FLAGS: Final = {
    "global": elf.DF_1_GLOBAL,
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
    def __init__(self, arguments: list[str]) -> None:
        self.inputs: list[Input] = []
        self.switches: dict[str, bool] = {}
        self.values: dict[str, list[str]] = {name: [] for name in _VALUED.split()}
        self.known_switches = set(_SWITCHES.split())
        self.mode: i64 = 0
        self.saved_modes: list[int] = []
        self.build_id = ""
        self.loader_flags: i64 = 0
        self.sizes: dict[str, int] = {}  # from -z name=size
        rest = expand_response_files(arguments)[::-1]
        while rest:
            self.read(rest.pop(), rest)
        self.is_relocatable = self.on("relocatable")
        self.is_shared = self.on("shared")
        self.is_pie = self.on("pie") and not self.is_shared and not self.is_relocatable
        self.is_pic = self.is_shared or self.is_pie
        self.keeps_relocations = self.is_relocatable or self.on("emit-relocs")
        if self.is_relocatable and self.is_shared:
            raise LinkError("-r and -shared cannot be used together")
        if self.keeps_relocations and self.on("strip-all"):
            self.switches.update({"strip-all": False, "strip-debug": True})

    def on(self, switch: str, default: bool = False) -> bool:
        return self.switches.get(switch, default)

    def own_name(self) -> str:
        """What the output is known by."""
        return self.last("soname") or os.path.basename(self.last("output", "a.out"))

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
        elif name in self.values and not is_output and (len(word) == 1 or word[1] != "="):
            if not equals and not rest:
                raise LinkError(f"option '{argument}' needs a value")
            self.set_value(name, value if equals else rest.pop())
        elif is_output or not self.set_switch(name if name == "sort-common" or not equals else ""):
            letter = _ALIASES.get(word[:1], word[:1])
            # -export-foo is a misspelt long option, not an entry point called xport-foo.
            is_joined = word[:1] in "lLoTOzmIR" or (word[:1] in "euhy" and "-" not in word)
            if argument.startswith("--") or letter not in self.values or not is_joined:
                raise LinkError(f"unrecognized linker option '{argument}'")
            self.set_value(letter, word[1:])

    def set_switch(self, name: str) -> bool:
        plain = name.removeprefix("no-")
        if plain == "as-needed" or plain == "whole-archive":
            self.set_mode(AS_NEEDED if plain == "as-needed" else WHOLE_ARCHIVE, plain == name)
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
        elif plain in self.known_switches:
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
        self.values[name].append(value)
        if name == "library" or name == "script":
            self.inputs.append(Input(LIBRARY if name == "library" else SCRIPT, value, self.mode))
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


def parse_number(text: str, base: int, option: str) -> int:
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


def expand_response_files(arguments: list[str]) -> list[str]:
    """With the words of each @file in its place."""
    done: list[str] = []
    rest = arguments[::-1]
    count = 0
    while rest:
        argument = rest.pop()
        if not argument.startswith("@"):
            done.append(argument)
            continue
        count += 1
        if count > _MAX_RESPONSE_FILES:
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
        f"{_SWITCHES} as-needed whole-archive no-whole-archive static dy start-group end-group "
        "push-state pop-state build-id no-undefined no-dynamic-linker enable-new-dtags"
    )
    sizes = ["max-page-size=N", "common-page-size=N", "stack-size=N"]
    return f"""\
Usage: ourocc-ld [options] file...
The options mean what they do to GNU ld, and its one-letter forms work too.
Switches, most with a --no- form:
{listed([spelt(name) for name in sorted(switches.split())])}
Options with a value:
{listed([spelt(name) for name in _VALUED.split()])}
Keywords for -z:
{listed([*_KEYWORDS, *_LOADER_FLAGS, *sizes])}
ourocc-ld: supported targets: {_CHOICES["oformat"]}
ourocc-ld: supported emulations: {emulations}
"""
