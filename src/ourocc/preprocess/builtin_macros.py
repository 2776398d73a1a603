"""The macros and operators whose value is worked out at each use."""

import os
import time
from typing import Final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.source import is_from_macro
from ourocc.preprocess.embed import has_embed
from ourocc.preprocess.lexer import lex_text
from ourocc.preprocess.literals import quote
from ourocc.preprocess.macros import Macro
from ourocc.preprocess.pragmas import run_pragma
from ourocc.preprocess.reader import Reader
from ourocc.preprocess.tokens import (
    END,
    IDENTIFIER,
    LPAREN,
    NEVER_EXPAND,
    NUMBER,
    RPAREN,
    SPACING,
    STRING,
    Words,
    position_of,
    with_word,
    word_of,
)

_NAMES: Final = [
    "_Pragma",
    "__BASE_FILE__",
    "__COUNTER__",
    "__DATE__",
    "__FILE_NAME__",
    "__FILE__",
    "__INCLUDE_LEVEL__",
    "__LINE__",
    "__TIMESTAMP__",
    "__TIME__",
    "__has_attribute",
    "__has_builtin",
    "__has_c_attribute",
    "__has_cpp_attribute",
    "__has_embed",
    "__has_include",
    "__has_include_next",
]
# These depend on nothing but the options and the place where they are written.
_REPEATABLE: Final = (
    "_Pragma",
    "__FILE_NAME__",
    "__FILE__",
    "__LINE__",
    "__has_attribute",
    "__has_builtin",
    "__has_c_attribute",
    "__has_cpp_attribute",
)
_LAST_EPOCH_SECOND: Final = 253402300799


def new_builtins(words: Words) -> list[Macro]:
    macros = [Macro(words.intern(IDENTIFIER, name), 0) for name in _NAMES]
    for macro in macros:
        macro.is_builtin = macro.is_kept = True
    return macros


def expand_builtin(reader: Reader, token: i64) -> i64:
    name = reader.words.of(token).text
    position = position_of(token)
    if name in reader.poisoned:
        if not is_from_macro(position):
            reader.diagnostics.error(position, f"attempt to use poisoned '{name}'")
        return token | NEVER_EXPAND
    if name == "__COUNTER__":
        if reader.lexer.in_directive:
            reader.recorder.spoil()
        reader.counter += 1
        return with_word(token, reader.recorder.count(reader.counter - 1))
    if name not in _REPEATABLE:
        reader.recorder.spoil()
    if name == "_Pragma":
        # It acts where it lands in the output, so not while it is part of an argument.
        if reader.nesting > 0 or reader.lexer.in_directive:
            return token
        _pragma_operator(reader, position)
        reader.spacing = token & SPACING
        return END
    if name == "__LINE__":
        text = str(reader.sources.locate(position).line)
    elif name == "__INCLUDE_LEVEL__":
        text = str(len(reader.files) - 1)
    elif name.startswith("__has_"):
        text = str(_query(reader, name, position))
    elif "FILE" in name:
        text = quote(_file_name(reader, name, position))
    else:
        text = quote(_date_or_time(reader, name, position))
    return with_word(token, reader.words.intern(STRING if text[0] == '"' else NUMBER, text).number)


def _pragma_operator(reader: Reader, position: i64) -> None:
    reader.expect(LPAREN, "_Pragma")
    literal = reader.words.of(reader.next())
    if literal.kind != STRING:
        raise CompileError(position, "_Pragma takes a string literal in parentheses")
    reader.expect(RPAREN, "the operand of _Pragma")
    body = literal.text[literal.text.index('"') + 1 : -1]
    text = "\\".join([piece.replace('\\"', '"') for piece in body.split("\\\\")])
    run_pragma(reader, lex_text(reader.dialect, text, position), position)


def _file_name(reader: Reader, name: str, position: i64) -> str:
    path = reader.sources.locate(position).path
    if name == "__FILE_NAME__":
        return os.path.basename(path)
    if name == "__BASE_FILE__":
        path = reader.files[0].header.path
    for old, new in reversed(reader.options.prefix_map):
        if path.startswith(old):
            return new + path[len(old) :]
    return path


def _date_or_time(reader: Reader, name: str, position: i64) -> str:
    reader.diagnostics.warn("date-time", position, f"'{name}' prevents reproducible builds")
    if name == "__TIMESTAMP__":
        return time.ctime(reader.files[-1].header.modified())
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    if epoch is None:
        now = time.ctime(reader.start_time)
    elif epoch.isdecimal() and len(epoch) < 20 and int(epoch) <= _LAST_EPOCH_SECOND:
        now = time.asctime(time.gmtime(int(epoch)))
    else:
        message = f"SOURCE_DATE_EPOCH must be an integer from 0 to {_LAST_EPOCH_SECOND}"
        raise CompileError(position, message)
    # `now` reads "Fri Jan  1 06:20:00 2027".
    return now[11:19] if name == "__TIME__" else now[4:11] + now[20:]


def _query(reader: Reader, name: str, position: i64) -> int:
    reader.expect(LPAREN, name)
    if name in ("__has_embed", "__has_include", "__has_include_next"):
        if not reader.lexer.in_directive:
            raise CompileError(position, f"'{name}' used outside a preprocessing directive")
        if name == "__has_embed":
            return has_embed(reader, position)
        header = reader.find_header(reader.header_name(), name.endswith("next"), position)[0]
        reader.expect(RPAREN, f"the operand of {name}")
        return int(header is not None)
    operand = ""
    token = reader.next()
    while reader.words.of(token).kind == IDENTIFIER or reader.words.of(token).text in (":", "::"):
        operand += reader.words.of(token).text
        token = reader.next()
    if not operand or word_of(token) != RPAREN:
        raise CompileError(position, f"'{name}' takes an identifier in parentheses")
    if reader.recorder.patterns:  # the operand may have been made from `__COUNTER__`
        reader.recorder.spoil()
    features = reader.options.features
    if name == "__has_builtin":
        return features.has_builtin(operand)
    if name == "__has_c_attribute":
        return features.has_c_attribute(operand)
    return features.has_attribute(operand)
