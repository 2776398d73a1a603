"""The `ourocc-gcov` command. gcovr and lcov learn what it can do from its help and its version."""

import getopt
import gzip
import hashlib
import os
from typing import Final, final

from ourocc import __version__
from ourocc.coverage.counts import Files, count_unit, lines_of
from ourocc.coverage.intermediate import as_json
from ourocc.coverage.notes import UNIT, checksum_of, read_notes
from ourocc.coverage.text import Details, listing, summary
from ourocc.driver.files import describe, say, write_output
from ourocc.opt.profile.format import DamagedProfile, read_profile
from ourocc.preprocess.headers import read_file
from ourocc.preprocess.predefined import GCC_VERSION

# By letter: the long name, with `=` if it takes a value, and the help.
_OPTIONS: Final = {
    "a": ("all-blocks", "show the count of each block too"),
    "b": ("branch-probabilities", "show branches, calls and functions"),
    "c": ("branch-counts", "give those as counts, not percentages"),
    "f": ("function-summaries", "sum up each function"),
    "h": ("help", "print this"),
    "j": ("json-format", "write NAME.gcov.json.gz for each input; so does -i"),
    "l": ("long-file-names", "put the input's name before a header's"),
    "m": ("demangled-names", "C's names always are"),
    "n": ("no-output", "only sum up"),
    "o": ("object-directory=", "the folder of the .gcno and .gcda files, or the object"),
    "p": ("preserve-paths", "name a listing for its source's whole path"),
    "r": ("relative-only", "leave out sources with absolute paths"),
    "s": ("source-prefix=", "take this folder off the sources' names"),
    "t": ("stdout", "print the listings or the JSON"),
    "v": ("version", "print the version"),
    "x": ("hash-filenames", "add a hash of its source's path to a listing's name"),
}
_SYNONYMS: Final = {"-i": "j", "--object-file": "o"}


def main(arguments: list[str]) -> int:
    letters = "".join([key + ":" * name.endswith("=") for key, (name, _) in _OPTIONS.items()])
    names = [name for name, _ in _OPTIONS.values()]
    try:
        given, inputs = getopt.gnu_getopt(arguments, letters + "i", [*names, "object-file="])
    except getopt.GetoptError as error:
        say(2, f"ourocc-gcov: error: {error.msg}\n")
        return 1
    keys = {"--" + name.rstrip("="): key for key, (name, _) in _OPTIONS.items()} | _SYNONYMS
    options = {keys.get(option, option[1:]): value for option, value in given}
    if "v" in options:
        say(1, f"gcov (ourocc {__version__}) {GCC_VERSION}\n")
        return 0
    if "h" in options or not inputs:
        rows = [
            f"  -{key}, --{name.replace('=', ' PATH'):24}{text}\n"
            for key, (name, text) in _OPTIONS.items()
        ]
        usage = "Usage: ourocc-gcov [options] source-or-object...\n" + "".join(rows)
        say(1 if "h" in options else 2, usage)
        return 0 if "h" in options else 1
    return _Reporter(options).run(inputs)


@final
class _Reporter:
    def __init__(self, options: dict[str, str]) -> None:
        self.options = options
        self.status = 0
        self.files: Files = {}  # of all the units so far
        self.first_units: dict[str, _Unit] = {}  # that have each file

    def run(self, inputs: list[str]) -> int:
        units = {self.stem_of(name): name for name in inputs}
        for stem, name in units.items():
            try:
                self.add(_Unit(name, stem))
            except OSError as error:
                self.fail(describe(error))
            except DamagedProfile as damage:
                self.fail(str(damage))
        if "f" in self.options:
            for function in [each for functions in self.files.values() for each in functions]:
                text = summary(list(function.lines.values()), "b" in self.options)
                self.tell(f"Function '{function.name}'\n{text}\n")
        for path, functions in self.files.items():
            text = summary(list(lines_of(functions).values()), "b" in self.options)
            self.tell(f"File '{self.shown(path)}'\n{text}")
            if "j" not in self.options:
                self.list_file(path, len(units) == 1)
            self.tell("\n")
        lines = [line for each in self.files.values() for line in lines_of(each).values()]
        self.tell(summary(lines, False))
        return self.status

    def stem_of(self, name: str) -> str:
        place = self.options.get("o", "")
        if os.path.isdir(place):
            place = os.path.join(place, os.path.basename(name))
        return os.path.splitext(place or name)[0]

    def shown(self, path: str) -> str:
        prefix = self.options.get("s")
        return path.removeprefix(prefix.rstrip("/") + "/") if prefix else path

    def add(self, unit: "_Unit") -> None:
        files = {
            path: functions
            for path, functions in unit.files.items()
            if not ("r" in self.options and os.path.isabs(self.shown(path)))
        }
        for path, functions in files.items():
            self.files.setdefault(path, []).extend(functions)
            self.first_units.setdefault(path, unit)
        if "j" in self.options:
            text = as_json(files, unit.directory, unit.name, GCC_VERSION, "b" in self.options)
            name = self.output_name(os.path.splitext(unit.name)[0], unit.name)
            self.write(name + ".gcov.json.gz", text + "\n")

    def list_file(self, path: str, is_only_unit: bool) -> None:
        unit, shown = self.first_units[path], self.shown(path)
        found = os.path.join(unit.directory, path)
        source: list[str] = []
        try:
            data = read_file(found if os.path.isfile(found) else path)[0]
            source = [os.fsdecode(line) for line in data.splitlines()]
        except OSError:
            say(2, f"Cannot open source file {path}\n")
        heading = {"Source": shown}
        if is_only_unit:
            heading |= {"Graph": unit.notes_path, "Data": unit.profile_path}
        details = Details("a" in self.options, "b" in self.options, "c" in self.options)
        name = self.output_name(shown, shown)
        if "l" in self.options and "x" not in self.options and shown != unit.name:
            name = f"{self.output_name(unit.name, '')}##{name}"
        self.write(name + ".gcov", listing(heading, source, self.files[path], details))

    def output_name(self, path: str, hashed: str) -> str:
        name = os.path.basename(path)
        if "p" in self.options:
            parts = [part for part in path.split("/") if part != "."]
            name = "#".join(["^" if part == ".." else part for part in parts])
        if "x" in self.options:
            name += "##" + hashlib.md5(os.fsencode(hashed), usedforsecurity=False).hexdigest()
        return name

    def write(self, name: str, text: str) -> None:
        if "n" in self.options:
            return
        if "t" in self.options:
            say(1, text)
            return
        data = os.fsencode(text)
        try:
            write_output(name, gzip.compress(data, mtime=0) if name.endswith(".gz") else data)
            self.tell(f"Creating '{name}'\n")
        except OSError as error:
            self.fail(f"Could not open output file {describe(error)}")

    def tell(self, text: str) -> None:
        if "t" not in self.options or "n" in self.options:
            say(1, text)

    def fail(self, message: str) -> None:
        say(2, f"ourocc-gcov: error: {message}\n")
        self.status = 1


@final
class _Unit:
    def __init__(self, name: str, stem: str) -> None:
        self.name = name
        self.notes_path, self.profile_path = stem + ".gcno", stem + ".gcda"
        path, profile = self.notes_path, None
        try:
            data = read_file(path)[0]
            notes = read_notes(data)
            if os.path.exists(self.profile_path):
                path = self.profile_path
                profile = read_profile(read_file(path)[0])
                own = profile.records.get(UNIT)
                if own is None or own.checksum != checksum_of(data):
                    raise DamagedProfile("is of another build; run the program again")
            else:  # lcov knows these words
                say(2, f"{self.profile_path}:cannot open data file, assuming not executed\n")
                self.profile_path = "-"
        except DamagedProfile as damage:
            raise DamagedProfile(f"'{path}' {damage}") from None
        self.directory = notes.directory
        self.files = count_unit(notes, profile)
