"""`#embed` and `__has_embed`."""

import os
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.preprocess.condition import Condition
from ourocc.preprocess.headers import MAX_FILE_SIZE, directory_of, read_file
from ourocc.preprocess.reader import Reader
from ourocc.preprocess.tokens import (
    COLON_COLON,
    EMBEDDED,
    END,
    IDENTIFIER,
    LPAREN,
    RPAREN,
    STARTS_LINE,
    as_numbers,
    make_token,
    position_of,
    word_of,
)

_NOT_FOUND: Final = 0
_FOUND: Final = 1
_EMPTY: Final = 2
_LONG: Final = 4096


@final
class Resource:
    """A file name and its parameters, read up to the word `closer`."""

    def __init__(self, reader: Reader, position: i64, closer: i64) -> None:
        self.reader = reader
        self.position = position
        self.name = reader.header_name()
        self.numbers: dict[str, int] = {}
        self.texts: dict[str, vec[i64]] = {}
        self.unknown = ""
        token = reader.next()
        while word_of(token) != closer:
            token = self._parameter(token)

    def _parameter(self, token: i64) -> i64:
        reader = self.reader
        position = position_of(token)
        name = self._name(token)
        token = reader.next()
        if word_of(token) == COLON_COLON:
            name += "::" + self._name(reader.next())
            token = reader.next()
        if name in self.numbers or name in self.texts:
            raise CompileError(position, f"duplicate embed parameter '{name}'")
        is_number = name in ("limit", "gnu::offset")
        if not is_number and name not in ("prefix", "suffix", "if_empty"):
            self.unknown = name
            if word_of(token) != LPAREN:
                return token
        if word_of(token) != LPAREN:
            raise CompileError(position, f"missing '(' after '{name}'")
        if is_number:
            self.numbers[name] = Condition(reader, reader.options).evaluate(RPAREN)
            if self.numbers[name] < 0:
                raise CompileError(position, f"negative embed parameter '{name}'")
        else:
            self.texts[name] = self._balanced_tokens()
        return reader.next()

    def _name(self, token: i64) -> str:
        word = self.reader.words.of(token)
        if word.kind != IDENTIFIER:
            raise CompileError(position_of(token), "expected an embed parameter")
        return word.text.removeprefix("__").removesuffix("__")

    def _balanced_tokens(self) -> vec[i64]:
        tokens = vec[i64]()
        depth: i64 = 0
        while True:
            token = self.reader.next()
            word = word_of(token)
            if word == END:
                raise CompileError(position_of(token), "missing ')' in embed parameter")
            depth += 1 if word == LPAREN else -1 if word == RPAREN else 0
            if depth < 0:
                return tokens
            tokens = append(tokens, token)

    def read(self) -> bytes | None:
        reader = self.reader
        directories = reader.options.embed_directories + reader.headers.search_path
        if self.name.startswith('"'):
            directories.insert(0, directory_of(reader.files[-1].header.path))
        for directory in directories:
            path = os.path.join(directory, self.name[1:-1])
            if os.path.exists(path):
                offset = self.numbers.get("gnu::offset", 0)
                most = min(offset + self.numbers.get("limit", MAX_FILE_SIZE + 1), MAX_FILE_SIZE + 1)
                try:
                    data = read_file(path, most)[0]
                except OSError as error:
                    raise CompileError(self.position, f"{path}: {error.strerror}") from None
                reader.dependencies.setdefault(path, False)
                return data[offset:]
        return None


def has_embed(reader: Reader, position: i64) -> int:
    resource = Resource(reader, position, RPAREN)
    data = None if resource.unknown else resource.read()
    return _NOT_FOUND if data is None else _FOUND if data else _EMPTY


def embed(reader: Reader, position: i64) -> None:
    resource = Resource(reader, position, END)
    if resource.unknown:
        raise CompileError(position, f"unknown embed parameter '{resource.unknown}'")
    data = resource.read()
    if data is None:
        raise CompileError(position, f"{resource.name[1:-1]}: No such file or directory")
    pending = reader.pending
    after = resource.texts.get("suffix" if data else "if_empty", vec[i64]())
    pending.push_reversed(after, 0, len(after), 0)
    if data:
        text = data.decode("latin-1")
        if len(text) >= _LONG and not reader.is_in_arguments:
            # The ends stay numbers, since they may be parts of larger expressions.
            tokens = as_numbers(reader.words, text[0] + "\0" + text[-1], position)
            tokens[2] = make_token(reader.words.add(EMBEDDED, text[1:-1]).number, position)
        else:
            tokens = as_numbers(reader.words, text, position)
        pending.push_reversed(tokens, 0, len(tokens), 0)
        before = resource.texts.get("prefix", vec[i64]())
        pending.push_reversed(before, 0, len(before), 0)
    reader.spacing = STARTS_LINE
