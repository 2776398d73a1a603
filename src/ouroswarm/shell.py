"""Which programs and scripts a shell command starts, as far as its text tells."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

_SHELL = re.compile(r"(ba|da|z|k)?sh")
_INTERPRETER = re.compile(
    r"(ba|da|z|k)?sh|(python|pypy|lua|tclsh)[\d.]*|node|tsx|ts-node|deno|bun|perl|ruby|php|Rscript"
)
_READS_PROGRAM_AFTER = {"awk": "-f", "gawk": "-f", "sed": "-f", "cmake": "-P", "java": "-jar"}
_WRAPPERS = set(
    "bundle command conda coverage env exec flock hatch ionice nice nohup npx pdm pipenv poetry"
    " setsid stdbuf sudo taskset time timeout uv valgrind xargs xvfb-run".split()
)
_KEYWORDS = {"!", "{", "}", "if", "then", "elif", "else", "while", "until", "do", "export"}
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_SUBSTITUTION = re.compile(r"\$\(([^()]*)\)|`([^`]*)`")
_IMPORT = re.compile(
    r"""^\s*(?:from|import)\s+(\w+) | (?:require|from|import)\W{1,3}(?<=['"])(\.[^'"]+)""",
    re.MULTILINE | re.VERBOSE,
)
_PUNCTUATION = "();<>|&\n"


@dataclass(frozen=True)
class Program:
    word: str  # a name to look up, or a path
    kind: Literal["program", "script", "sourced", "module"]
    arguments: tuple[str, ...] = ()
    folder: str = "."  # where `cd` has led

    def files(self, beside: str = ".") -> list[str]:
        """The paths that it may be. An unknown start may be the folder of the script, `beside`."""
        if self.kind == "module":
            stem = self.word.replace(".", "/")
            names = [f"{stem}.py", f"{stem}/__main__.py"]
        elif self.kind == "program" and "/" not in self.word:
            names = []
        elif self.word.startswith("$"):
            rest = self.word.partition("/")[2]
            names = [rest, os.path.join(beside, rest)] * bool(rest)
        else:
            names = [self.word]
        folders = dict.fromkeys([self.folder, "."])  # the `cd` may have been in a subshell
        return [os.path.normpath(os.path.join(each, name)) for each in folders for name in names]


def programs(text: str) -> Iterator[Program]:
    """In the order of the text, but for those in `$(...)`, which come last."""
    if "\0" in text:
        return
    text = re.sub(r"(?m)(^|\s)#.*", r"\1", text.replace("\\\n", ""))
    inner: list[str] = []
    while found := _SUBSTITUTION.findall(text):
        inner += map("".join, found)
        text = _SUBSTITUTION.sub("$_", text)
    folder = "."
    variables: dict[str, str] = {}
    for words in _commands("\n".join([text, *inner])):
        words = [re.sub(r"\$\{?(\w+)\}?", lambda m: variables.get(m[1], m[0]), w) for w in words]
        while words and (words[0] in _KEYWORDS or _ASSIGNMENT.fullmatch(words[0])):
            if assignment := _ASSIGNMENT.fullmatch(words.pop(0)):
                variables[assignment[1]] = assignment[2][:4096]
        match words:
            case ["cd", place]:
                folder = os.path.join(folder, re.sub(r"^\$[^/]*", ".", place))
            case ["for", name, "in", first, *_]:
                variables[name] = first
            case [_, *_]:
                for program in _started_by(words):
                    yield replace(program, folder=os.path.join(folder, program.folder))


def is_script(path: str, text: str) -> bool:
    """Whether a file is in the shell's language."""
    if text.startswith("#!"):
        return any(map(_SHELL.fullmatch, re.findall(r"\w+", text.partition("\n")[0])))
    return os.path.splitext(path)[1] in ("", ".sh", ".bash")


def imports(text: str) -> list[str]:
    """For a script in Python or JavaScript, the modules that may lie beside it."""
    return list(map("".join, _IMPORT.findall(text)))


def first_statement(text: str) -> str:
    return re.split(r"[\n;&|]", text.strip())[0]


def _commands(text: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(text, posix=True, punctuation_chars=_PUNCTUATION)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    with suppress(ValueError):  # a lone quote, as in a here-document
        for token in lexer:
            if not token or token.strip(_PUNCTUATION):
                words.append(token)
            elif token == "<" and len(words) == 1:
                continue  # an interpreter may get its script this way
            elif "<" in token or ">" in token:
                next(lexer, None)
            else:
                yield words
                words = []
    yield words


def _started_by(words: list[str]) -> Iterator[Program]:
    head, *rest = words
    name = os.path.basename(head)
    if head in (".", "source"):
        yield from (Program(word, "sourced") for word in rest[:1])
        return
    yield Program(head, "program", tuple(rest))
    if _INTERPRETER.fullmatch(name):
        yield from _interpreted(rest, is_shell=bool(_SHELL.fullmatch(name)))
    elif name in _READS_PROGRAM_AFTER:
        pairs = zip(rest, rest[1:], strict=False)
        yield from (Program(b, "script") for a, b in pairs if a == _READS_PROGRAM_AFTER[name])
    elif name in _WRAPPERS or "/" not in head:
        for place, (before, word) in enumerate(zip(words, rest, strict=False)):
            is_wrapped = name in _WRAPPERS and _is_command(word, before)
            if is_wrapped and "/" not in word and word.endswith(".py"):
                yield Program(word, "script")
                return
            if is_wrapped or _INTERPRETER.fullmatch(os.path.basename(word)):
                yield from _started_by(rest[place:])
                return


def _is_command(word: str, before: str) -> bool:
    """Among a wrapper's arguments."""
    if re.fullmatch(r"-.*|[\d.,-]+[smhd]?|\w+=.*|run|exec", word):
        return False
    return not before.startswith("-") or not re.fullmatch(r"[A-Z_\d]+", word)


def _interpreted(words: list[str], is_shell: bool) -> Iterator[Program]:
    remaining = iter(words)
    for word in remaining:
        if is_shell and re.fullmatch(r"-\w*c", word):
            yield from programs(next(remaining, ""))
            return
        if not is_shell and word in ("-c", "-e", "-p", "--eval", "--test"):
            return
        if not is_shell and word == "-m":
            module = next(remaining, "")
            yield Program(module, "module")
            if module in _WRAPPERS:
                yield from list(_started_by([module, *remaining]))[1:]
            return
        if word in ("-r", "--require", "--import", "--loader"):
            yield Program(next(remaining, ""), "script")
        elif word in ("-X", "-W") or is_shell and re.fullmatch(r"-\w*o", word):
            next(remaining, None)
        elif not word.startswith("-") and word != "run":
            yield Program(word, "script", tuple(remaining))
