"""The `ourocc-nm` command."""

from functools import partial
from typing import Final, final

from ourocc.binutils.listing import Lister
from ourocc.binutils.model import Image
from ourocc.binutils.request import Request
from ourocc.driver.files import say
from ourocc.driver.tools.utility import Utility
from ourocc.elf.archive import Archive, is_archive
from ourocc.elf.records import decode_name
from ourocc.link.options import read_file

_OPTIONS: Final = """\
-a --debug-syms | list the symbols of files and sections too
-A -o --print-file-name | begin each line with the file's name
-B | as --format=bsd
-D --dynamic | list the loader's symbols
-f --format=FORMAT | bsd, posix, sysv or just-symbols
-g --extern-only | leave out local symbols
-h | as --help
-j --just-symbols | as --format=just-symbols
-n -v --numeric-sort | sort by address
-p --no-sort | keep the file's order
-P --portability | as --format=posix
-r --reverse-sort | sort backwards
-s --print-armap | list an archive's index too
-S --print-size | give sizes too
-t --radix=RADIX | d, o or x
-u --undefined-only | leave out defined symbols
-U --defined-only | leave out undefined symbols
-W --no-weak | leave out weak symbols
--no-demangle | names are never demangled
--quiet | do not remark on a file without symbols
--size-sort | sort by size, and leave out what has none
--special-syms | list mapping symbols and RISC-V's local labels too
--with-symbol-versions | the default
--without-symbol-versions | leave out the versions of the loader's symbols
"""


def main(arguments: list[str]) -> int:
    utility = Utility("nm", "[file...]", _OPTIONS)
    return utility.run(arguments, lambda request, paths: _Command(utility, request, paths).run())


@final
class _Command:
    def __init__(self, utility: Utility, request: Request, paths: list[str]) -> None:
        self.utility = utility
        self.request = request
        self.paths = paths or ["a.out"]
        self.lister = Lister(request)

    def run(self) -> None:
        for path in self.paths:
            self.utility.attempt(path, partial(self.list_file, path))

    def list_file(self, path: str) -> None:
        data = read_file(path)
        if is_archive(data):
            say(1, self.lister.archive_heading(path, len(self.paths) > 1))
            if self.request.has("print-armap"):
                say(1, _index(Archive(data)))
        self.utility.show_objects(path, data, self.request.has("dynamic"), self.show)

    def show(self, image: Image, archive: str, name: str) -> None:
        say(1, self.lister.lines(image, archive, name, len(self.paths) > 1))
        if not image.symbols and not self.request.has("quiet"):
            self.utility.remark(f"{name}: no symbols")


def _index(archive: Archive) -> str:
    members = {offset: archive.member(offset).name for offset in archive.offsets()}
    lines = [
        f"{decode_name(name)} in {members.get(int(archive.offset_of(number)), '?')}\n"
        for number, name in enumerate(archive.symbols())
    ]
    return "\nArchive index:\n" + "".join(lines) if lines else ""
