"""The `CC` of a bisected build. It gives each source to the good compiler or to the bad.

It runs once a file, so it imports little. Its first argument is the session's folder, where
plan.json says what to do, `seen` lists the sources met, cache/ holds objects, and `messages` has
what the bad compiler said of a source that has further options.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile

_SOURCES = (".c", ".i", ".s", ".S")
_TAKE_A_VALUE = """-o -x -I -D -U -L -l -T -B -u -z -e -MF -MT -MQ -include -imacros -isystem
    -iquote -idirafter -isysroot --param -Xlinker -Xassembler -Xpreprocessor""".split()
_DEPENDENCY_OPTIONS = ("-M", "-Wp,-M")


def group(arguments: list[str]) -> list[list[str]]:
    """Each option with its value, and each file alone."""
    words = iter(arguments)
    return [[word, next(words, "")] if word in _TAKE_A_VALUE else [word] for word in words]


def _flatten(groups: list[list[str]]) -> list[str]:
    return [word for words in groups for word in words]


def _is_source(words: list[str]) -> bool:
    return words[0].endswith(_SOURCES) and not words[0].startswith("-")


class Wrapper:
    def __init__(self, session: str) -> None:
        self.session = session
        with open(os.path.join(session, "plan.json")) as file:
            plan = json.load(file)
        self.good: list[str] = plan["good"]
        self.bad: list[str] = plan["bad"]
        self.suspects: dict[str, list[str]] = plan["suspects"]  # each with further options
        self.root: str = plan["root"]

    def run(self, arguments: list[str]) -> int:
        groups = group(arguments)
        sources = [words[0] for words in groups if _is_source(words)]
        stops_early = any(
            words[0] in ("-E", "-S", "-M", "-MM", "-fsyntax-only") for words in groups
        )
        if stops_early or not sources:
            return subprocess.call(self.good + arguments)
        outputs = ["".join(words)[2:] for words in groups if words[0].startswith("-o")]
        options = [words for words in groups if words[0].startswith("-") and words != ["-c"]]
        options = [words for words in options if not words[0].startswith(("-o", "-l", "-Wl,"))]
        if ["-c"] in groups:
            statuses = [
                self.compile(options, source, outputs[-1] if outputs else _object_name(source))
                for source in sources
            ]
            return next((status for status in statuses if status), 0)
        with tempfile.TemporaryDirectory(dir=self.session) as folder:
            for index, words in enumerate(groups):
                if _is_source(words):
                    groups[index] = [os.path.join(folder, f"{index}.o")]
                    if status := self.compile(options, words[0], groups[index][0]):
                        return status
            return subprocess.call(self.good + _flatten(groups))

    def compile(self, options: list[list[str]], source: str, output: str) -> int:
        name = os.path.relpath(source, self.root)
        with open(os.path.join(self.session, "seen"), "a", errors="surrogateescape") as seen:
            seen.write(name + "\n")
        compiler = self.bad if name in self.suspects else self.good
        plain = _flatten(
            [words for words in options if not words[0].startswith(_DEPENDENCY_OPTIONS)]
        )
        # Preprocessing catches generated headers that change, and writes the build's .d file.
        extra = _dependency_defaults(_flatten(options), output)
        text = subprocess.run(
            [*self.good, *_flatten(options), *extra, "-E", source], capture_output=True
        )
        command = [*compiler, *plain, "-c", source]
        if further := self.suspects.get(name):
            with open(os.path.join(self.session, "messages"), "wb") as messages:
                return subprocess.call([*command, *further, "-o", output], stderr=messages)
        if text.returncode != 0:
            return subprocess.call([*command, "-o", output])
        with open(source, "rb") as file:
            key = hashlib.sha256(repr((command, os.getcwd())).encode() + file.read() + text.stdout)
        entry = os.path.join(self.session, "cache", key.hexdigest())
        if not os.path.exists(entry):
            if status := subprocess.call([*command, "-o", f"{entry}.{os.getpid()}.o"]):
                return status
            os.replace(f"{entry}.{os.getpid()}.o", entry)
        shutil.copyfile(entry, output)
        return 0


def _object_name(source: str) -> str:
    return os.path.splitext(os.path.basename(source))[0] + ".o"


def _dependency_defaults(options: list[str], output: str) -> list[str]:
    """What -MD would take from -o, which the preprocessing run does not have."""
    extra: list[str] = []
    if "-MD" in options or "-MMD" in options:
        if not any(option.startswith("-MF") for option in options):
            extra += ["-MF", os.path.splitext(output)[0] + ".d"]
        if not any(option.startswith(("-MT", "-MQ")) for option in options):
            extra += ["-MQ", output]
    return extra


if __name__ == "__main__":
    sys.exit(Wrapper(sys.argv[1]).run(sys.argv[2:]))
