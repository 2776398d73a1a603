"""The pragmas that concern the preprocessor and diagnostics. The rest go on to the parser."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.source import is_from_macro
from ourocc.base.warnings import ERROR, IGNORED, WARNING, WARNINGS, is_warning_name, split_level
from ourocc.preprocess.literals import unquote
from ourocc.preprocess.macros import Macro
from ourocc.preprocess.reader import Reader
from ourocc.preprocess.tokens import (
    END,
    IDENTIFIER,
    NUMBER,
    PRAGMA,
    STRING,
    make_token,
    position_of,
    spell,
)

_OF_OPTIONS: Final = (
    "GCC optimize",
    "GCC pop_options",
    "GCC push_options",
    "GCC reset_options",
    "GCC target",
)


def run_pragma(reader: Reader, tokens: vec[i64], position: i64) -> None:
    reader.recorder.spoil()
    texts = [reader.words.of(token).text for token in tokens]
    length = 2 if texts and texts[0] == "GCC" else 1
    name = " ".join(texts[:length])
    operands = tokens[length:]
    if name == "once":
        if len(reader.files) == 1:
            reader.diagnostics.warn("", position, "#pragma once in main file")
        reader.headers.once.add(reader.files[-1].header.identity())
    elif name == "push_macro" or name == "pop_macro":
        _push_or_pop(reader, name, _string(reader, operands, name, position), position)
    elif name == "GCC poison":
        _poison(reader, operands)
    elif name == "GCC system_header":
        _system_header(reader, position)
    elif name == "GCC dependency":
        _dependency(reader, operands, position)
    elif name == "GCC warning":
        use = reader.sources.outermost_use(position)
        reader.diagnostics.warn("", use, _string(reader, operands, name, position))
    elif name == "GCC error":
        reader.diagnostics.error(position, _string(reader, operands, name, position))
    else:
        if name in ("message", "redefine_extname", "GCC unroll", "GCC target") or (
            name == "omp" and reader.language.openmp
        ):
            operands = _expanded(reader, operands, position)
        if name in _OF_OPTIONS:
            _change_options(reader, name, operands, position)
        if name == "GCC diagnostic":
            _diagnostic(reader, texts[2:], position)
        if reader.options.for_text or name not in ("message", "GCC diagnostic"):
            is_joined = len(operands) > 0 and spell(reader.words, tokens).startswith(name + "(")
            text = name + ("" if is_joined else " ") + spell(reader.words, operands)
            reader.emit(PRAGMA, text.rstrip(), position)
        elif name == "message":
            _message(reader, operands, position)


def _message(reader: Reader, operands: vec[i64], position: i64) -> None:
    words = [reader.words.of(token) for token in operands]
    if len(words) > 1 and words[0].text == "(" and words[-1].text == ")":
        words = words[1:-1]
    if not words or any([word.kind != STRING for word in words]):
        use = reader.sources.outermost_use(position)
        reader.diagnostics.warn("pragmas", use, "'#pragma message' takes only a string")
    if words and words[0].kind == STRING:
        reader.diagnostics.note(position, f"#pragma message: {_strings(reader, operands)}")


def _expanded(reader: Reader, tokens: vec[i64], position: i64) -> vec[i64]:
    reader.pending.push(make_token(END, position))
    reader.pending.push_reversed(tokens, 0, len(tokens), 0)
    reader.nesting += 1
    tokens = reader.expanded_line()
    reader.nesting -= 1
    return tokens


def _strings(reader: Reader, tokens: vec[i64]) -> str:
    text = ""
    for token in tokens:
        if reader.words.of(token).kind == STRING:
            text += unquote(reader.words.of(token).text, position_of(token))
    return text


def _string(reader: Reader, tokens: vec[i64], name: str, position: i64) -> str:
    text = _strings(reader, tokens)
    if not text:
        raise CompileError(position, f"#pragma {name} expects a string")
    return text


def _push_or_pop(reader: Reader, action: str, name: str, position: i64) -> None:
    saved = reader.pushed_macros.setdefault(name, [])
    word = reader.words.lookup(name)
    if action == "push_macro":
        saved.append(None if word is None else word.macro)
    elif saved:
        macro = saved.pop()
        if word is not None:
            word.macro = macro
            if reader.macro_log is not None:
                reader.macro_log.note(word, position)


def listed_options(earlier: str, operands: list[str], takes_numbers: bool) -> str:
    """`earlier` and the strings and numbers among a pragma's operands, with commas between."""
    options = [earlier]
    follows_string = False
    for text in operands:
        if text.startswith('"') and follows_string:
            options[-1] += text[1:-1]
        elif text.startswith('"') or (takes_numbers and text.isdecimal()):
            options.append(text.strip('"'))
        follows_string = text.startswith('"')
    return ",".join([option for option in options if option])


def _change_options(reader: Reader, name: str, operands: vec[i64], position: i64) -> None:
    """Make the predefined macros follow the pragma."""
    stack, features = reader.function_options, reader.options.features
    optimize, target = stack[-1]
    texts = [reader.words.of(token).text for token in operands]
    before = features.option_macros(optimize, target)
    if name == "GCC push_options":
        stack.append(stack[-1])
    elif name == "GCC optimize":
        optimize = listed_options(optimize, texts, True)
    elif name == "GCC target":
        target = listed_options(target, texts, False)
    elif name == "GCC reset_options":
        optimize = target = ""
    elif len(stack) > 1:
        stack.pop()
        optimize, target = stack[-1]
    try:
        after = features.option_macros(optimize, target)
    except CompileError as error:
        raise CompileError(position, error.message) from None
    stack[-1] = optimize, target
    for text in [each for each in before + after if (each in before) != (each in after)]:
        defined, _, number = text.partition("=")
        word = reader.words.intern(IDENTIFIER, defined)
        macro = Macro(word, position)
        macro.body = vec[i64](
            [make_token(reader.words.intern(NUMBER, number or "1").number, position)]
        )
        macro.is_used = True
        word.macro = macro if text in after else None


def _poison(reader: Reader, tokens: vec[i64]) -> None:
    """A poisoned name becomes a built-in macro that reports its own use."""
    for token in tokens:
        word = reader.words.of(token)
        if word.kind != IDENTIFIER:
            raise CompileError(position_of(token), "#pragma GCC poison expects identifiers")
        if word.macro is not None and word.text not in reader.poisoned:
            message = f"poisoning existing macro '{word.text}'"
            reader.diagnostics.warn("", position_of(token), message)
        reader.poisoned.add(word.text)
        macro = Macro(word, position_of(token))
        macro.is_builtin = macro.is_poison = True
        word.macro = macro


def _system_header(reader: Reader, position: i64) -> None:
    if len(reader.files) == 1:
        reader.diagnostics.warn("", position, "#pragma system_header ignored outside a header")
        return
    start = reader.next_line_position()
    location = reader.sources.locate(start)
    reader.lexer.file.renumber(reader.lexer.offset + 1, location.path, location.line, True)
    reader.mark("", start)


def _dependency(reader: Reader, tokens: vec[i64], position: i64) -> None:
    text = spell(reader.words, tokens)
    name = text[: text.find(">" if text.startswith("<") else '"', 1) + 1]
    header = reader.find_header(name, False, position)[0]
    if header is None:
        raise CompileError(position, f"#pragma GCC dependency: cannot find {text}")
    if header.modified() > reader.files[-1].header.modified():
        reader.diagnostics.warn("", position, f"current file is older than {text}")


def _diagnostic(reader: Reader, operands: list[str], position: i64) -> None:
    diagnostics = reader.diagnostics
    action = operands[0] if operands else ""
    severity = {"ignored": IGNORED, "warning": WARNING, "error": ERROR}.get(action)
    if action == "push":
        diagnostics.push_state()
    elif action == "pop":
        diagnostics.pop_state(_takes_effect_at(reader, position))
    elif action == "ignored_attributes" and len(operands) > 1:
        diagnostics.ignored_attributes += operands[1].strip('"').split(",")
    elif severity is None or len(operands) < 2:
        message = 'expected push, pop, or error, warning or ignored and "-Wname"'
        diagnostics.warn("pragmas", position, message)
    else:
        name = split_level(operands[1].strip('"').removeprefix("-W"))[0]
        if name in WARNINGS:
            diagnostics.set_severity(_takes_effect_at(reader, position), name, severity)
        elif not is_warning_name(name):
            diagnostics.warn("pragmas", position, f"unknown warning option {operands[1]}")


def _takes_effect_at(reader: Reader, position: i64) -> i64:
    """A macro's arguments are written after its name, yet those already put out come first."""
    if not is_from_macro(position):
        return position
    use = reader.sources.outermost_use(position)
    end = reader.next_line_position()
    index = reader.output.size - 1
    while index >= 0:
        earlier = position_of(reader.output.items[index])
        if not use <= reader.sources.outermost_use(earlier) <= end:
            break
        if not is_from_macro(earlier):
            return reader.sources.own(earlier) + 1
        index -= 1
    return position
