"""The `ourocc-objcopy` command, and the handling of files that strip shares with it."""

import os
import stat
from functools import partial
from typing import Final

from ourocc.binutils.copying import FLAT_FORMATS, copy, load
from ourocc.binutils.formats import ARCHITECTURES, ELF_FORMATS
from ourocc.binutils.model import ToolError
from ourocc.binutils.request import Request
from ourocc.driver.files import is_same_file, rewrite_file, say, write_pieces
from ourocc.driver.tools.archiver import members_of
from ourocc.driver.tools.utility import Utility
from ourocc.elf.archive import Archive, is_archive, write_archive
from ourocc.elf.reader import MAGIC, FormatError
from ourocc.elf.records import decode_name
from ourocc.link.options import read_file

SHARED_OPTIONS: Final = """\
--strip-unneeded | remove debugging sections, and symbols that no link needs
--only-keep-debug | keep only what a debugger needs beside the stripped file
-x --discard-all | remove local symbols and debugging sections
-X --discard-locals | remove the compiler's own labels
-K --keep-symbol=NAME | keep this symbol
-N --strip-symbol=NAME | remove this symbol
--keep-file-symbols | keep the names of sources
-w --wildcard | the names of symbols are patterns
-R --remove-section=PATTERN | remove these sections
--keep-section=PATTERN | keep these sections
--remove-relocations=PATTERN | remove the relocations of these sections
-I --input-target=FORMAT | binary, ihex or an ELF format
-O --output-target=FORMAT | likewise
-F --target=FORMAT | both
-p --preserve-dates | give the output the input's times
-D --enable-deterministic-archives | zero the times and owners of members (the default)
-U --disable-deterministic-archives | keep them
-v --verbose | name each file
-h | as --help
"""
_OPTIONS: Final = """\
-j --only-section=PATTERN | keep only these sections
--add-section=NAME=FILE | add a section
--update-section=NAME=FILE | replace a section's contents
--dump-section=NAME=FILE | write out a section's contents
--rename-section=OLD=NEW[,FLAGS] | rename a section
--set-section-flags=PATTERN=FLAGS | alloc, load, noload, readonly, code, data, contents...
--set-section-alignment=PATTERN=BYTES | align these sections
--prefix-sections=TEXT | rename every section
--prefix-alloc-sections=TEXT | rename those that take memory
--add-gnu-debuglink=FILE | name the file that has the debugging sections
--compress-debug-sections=KIND | zlib, which is the default, or none
--decompress-debug-sections | as --compress-debug-sections=none
--adjust-vma --change-addresses=N | add this to every address
--adjust-section-vma --change-section-address=PATTERN{=,+,-}N | move these sections
--change-section-lma=PATTERN{=,+,-}N | only where they are loaded
--change-section-vma=PATTERN{=,+,-}N | only where they run
--set-start=ADDRESS | set the entry point
--gap-fill=BYTE | fill the gaps of a memory image
--pad-to=ADDRESS | lengthen a memory image
-B --binary-architecture=NAME | the machine, where the format leaves it open
--redefine-sym=OLD=NEW | rename a symbol
--redefine-syms=FILE | those in the file, a pair a line
--prefix-symbols=TEXT | rename every symbol
--add-symbol=NAME=[SECTION:]VALUE[,FLAGS] | local, global, weak, function, object or file
-L --localize-symbol=NAME | make this symbol local
--localize-hidden | make hidden symbols local
-G --keep-global-symbol=NAME | make all others local
--globalize-symbol=NAME | make this symbol global
-W --weaken-symbol=NAME | make this symbol weak
--weaken | make every global symbol weak
--strip-unneeded-symbol=NAME | remove this symbol, unless a relocation names it
-S --strip-all | remove all symbols and relocations
-g --strip-debug | remove debugging sections
"""
# Each has a plural, which takes a file of names.
_LISTS: Final = "globalize keep keep-global localize strip strip-unneeded weaken"


def main(arguments: list[str]) -> int:
    lists = [f"--{each}-symbols=FILE | --{each}-symbol for each line\n" for each in _LISTS.split()]
    utility = Utility("objcopy", "input [output]", _OPTIONS + SHARED_OPTIONS + "".join(lists))
    bare = "--compress-debug-sections"  # whose value may be left out
    arguments = [bare + "=zlib" if argument == bare else argument for argument in arguments]
    return utility.run(arguments, partial(_run, utility))


def _run(utility: Utility, request: Request, paths: list[str]) -> None:
    if not 1 <= len(paths) <= 2:
        raise ToolError("name one input, and at most one output")
    prepare(request)
    utility.attempt(paths[0], partial(rewrite, utility, request, paths[0], paths[-1]))


def prepare(request: Request) -> None:
    """Checks the options' values, and reads the files that they name."""
    given: list[tuple[str, str]] = []
    for option, value in request.given:
        if option.endswith("target") and value not in ELF_FORMATS and value not in FLAT_FORMATS:
            raise ToolError(f"the format '{value}' is not supported")
        if option == "binary-architecture" and value not in ARCHITECTURES:
            raise ToolError(f"the architecture '{value}' is not supported")
        if option == "compress-debug-sections" and value not in ("none", "zlib", "zlib-gabi"):
            raise ToolError(f"the compression '{value}' is not supported")
        if option == "target":
            given += [("input-target", value), ("output-target", value)]
        elif option == "redefine-syms":
            given += [("redefine-sym", "=".join(words)) for words in _lines(value, 2)]
        elif option.endswith("-symbols") and option.removesuffix("-symbols") in _LISTS.split():
            # An empty list of the symbols to keep global is no list at all, as in GNU objcopy.
            given += [(option[:-1], words[0]) for words in _lines(value, 1)]
        else:
            given.append((option, value))
    request.given = given
    contents = request.assignments("add-section") + request.assignments("update-section")
    for path in [path for _, path in contents] + request.values("add-gnu-debuglink"):
        request.files[path] = read_file(path)


def _lines(path: str, count: int) -> list[list[str]]:
    text = decode_name(read_file(path)).removeprefix("\ufeff")
    lines = [line.partition("#")[0].split() for line in text.splitlines()]
    for index, words in enumerate(lines):
        if words and len(words) != count:
            raise ToolError(
                f"{path}:{index + 1}: expected {'two names' if count > 1 else 'one name'}"
            )
    return [words for words in lines if words]


def rewrite(utility: Utility, request: Request, path: str, output: str) -> None:
    """Nothing is written until all of it is known to be sound."""
    data, status = read_file(path), os.stat(path)
    if request.has("verbose"):
        say(1, f"copy from `{path}' to `{output}'\n")
    dumps: list[tuple[str, bytes]] = []
    if is_archive(data) and request.last("input-target") not in FLAT_FORMATS:
        pieces = [_copy_archive(utility, request, path, data)]
    else:
        image = load(path, data, request)
        for name, target in request.assignments("dump-section"):
            if not image.named(name).has_contents():
                raise ToolError(f"section '{name}' has no contents")
            if is_same_file(target, path):
                raise ToolError(f"section '{name}' would be dumped over its own file")
            dumps.append((target, image.named(name).data))
        pieces = copy(image, request)
    for target, contents in dumps:
        write_pieces(target, [contents], 0o666)
    keeps_times = request.has("preserve-dates")
    if is_same_file(output, path) or (keeps_times and not _is_special(output)):
        rewrite_file(output, pieces, status, keeps_times)
    else:
        write_pieces(output, pieces, 0o777 if status.st_mode & stat.S_IXUSR else 0o666)


def _is_special(path: str) -> bool:
    return path == "-" or (os.path.exists(path) and not os.path.isfile(path))


def _copy_archive(utility: Utility, request: Request, path: str, data: bytes) -> bytes:
    if Archive(data).is_thin:
        raise ToolError("a thin archive holds nothing to change; name its members")
    if request.last("output-target") in FLAT_FORMATS or request.has("dump-section"):
        raise ToolError("a memory image or a dump is made of one object, not of an archive")
    stamps = request.choice("enable-deterministic-archives disable-deterministic-archives")
    members = members_of(path, data)
    for member in members:
        if not stamps.startswith("disable"):
            member.time, member.owner, member.group, member.mode = 0, 0, 0, 0o644
        if not member.data.startswith(MAGIC):
            utility.remark(f"{path}({member.name}): not an object, so it is copied as it is")
            continue
        try:
            member.data = b"".join(copy(load(member.name, member.data, request), request))
        except (FormatError, ToolError) as error:
            raise ToolError(f"{member.name}: {error}") from None
    return write_archive(members, False, True)
