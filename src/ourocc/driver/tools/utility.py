"""What nm, size, strip and objcopy share: their command lines, their inputs and their errors."""

import getopt
from collections.abc import Callable
from typing import Final, final

from ourocc.binutils.formats import ELF_FORMATS
from ourocc.binutils.model import Image, ToolError
from ourocc.binutils.reading import read_image
from ourocc.binutils.request import Request
from ourocc.driver.files import describe, say
from ourocc.driver.tools.archiver import ArchiveError, members_of
from ourocc.elf.archive import is_archive
from ourocc.elf.reader import MAGIC, FormatError
from ourocc.link.model import LinkError
from ourocc.link.options import expand_response_files

_COMMON_OPTIONS: Final = """\
--help | print this
-V --version | print the version
"""


@final
class Utility:
    """A row of `options` has an option's spellings, a bar, and its help.

    The last spelling is its name in the request, and has `=` if it takes a value. A help such as
    `as --format=posix` makes the row short for that.
    """

    def __init__(self, name: str, operands: str, options: str) -> None:
        self.name = name
        self.operands = operands
        self.rows = [row.partition(" | ") for row in (options + _COMMON_OPTIONS).splitlines()]
        self.status = 0

    def run(self, arguments: list[str], work: Callable[[Request, list[str]], None]) -> int:
        self.attempt("", lambda: self.start(arguments, work))
        return self.status

    def start(self, arguments: list[str], work: Callable[[Request, list[str]], None]) -> None:
        request, operands = self.parse(expand_response_files(arguments, []))
        if request.has("version"):  # libtool looks for "GNU strip" and "GNU" here
            say(1, f"ourocc-{self.name}, compatible with GNU {self.name} 2.40\n")
        elif request.has("help"):
            say(1, self.usage())
        else:
            work(request, operands)

    def parse(self, arguments: list[str]) -> tuple[Request, list[str]]:
        letters = ""
        names: list[str] = []
        meanings: dict[str, tuple[str, str]] = {}
        for spellings, _, text in self.rows:
            words = spellings.partition("=")[0].split()
            name, _, value = (text[3:] if text.startswith("as --") else words[-1]).partition("=")
            for word in words:
                meanings[word] = (name[2:], value)
                if word.startswith("--"):
                    names.append(word[2:] + "=" * ("=" in spellings))
                else:
                    letters += word[1:] + ":" * ("=" in spellings)
        try:
            given, operands = getopt.gnu_getopt(arguments, letters, names)
        except getopt.GetoptError as error:
            raise ToolError(error.msg.replace("not recognized", "is not supported")) from None
        return Request(
            [(meanings[key][0], meanings[key][1] or text) for key, text in given]
        ), operands

    def usage(self) -> str:
        """libtool looks for `[@FILE]`."""
        lines = [f"Usage: ourocc-{self.name} [options] [@FILE] {self.operands}\n"]
        lines += [f"  {spellings.ljust(42)} {text}\n" for spellings, _, text in self.rows]
        return "".join(lines) + f"ELF formats: {' '.join(ELF_FORMATS)}\n"

    def attempt(self, path: str, action: Callable[[], None]) -> None:
        """A fault is reported, and the command goes on to its next file."""
        try:
            action()
            return
        except (ToolError, FormatError) as error:
            message = f"{path}: {error}" if path else str(error)
        except (ArchiveError, LinkError) as unreadable:
            message = str(unreadable)
        except OSError as failure:
            message = describe(failure)
        say(2, f"ourocc-{self.name}: error: {message}\n")
        self.status = 1

    def remark(self, message: str) -> None:
        say(2, f"ourocc-{self.name}: {message}\n")

    def show_objects(
        self, path: str, data: bytes, dynamic: bool, show: Callable[[Image, str, str], None]
    ) -> None:
        """Calls `show` with each object in a file, its archive's name if any, and its own."""
        if not is_archive(data):
            show(read_image(data, dynamic, False), "", path)
            return
        for member in members_of(path, data):
            if not member.data.startswith(MAGIC):
                self.remark(f"{member.name}: file format not recognized")
                continue
            try:
                image = read_image(member.data, dynamic, False)
            except FormatError as damage:
                raise FormatError(f"{member.name}: {damage}") from None
            show(image, path, member.name)
