"""Macro definitions. A replacement list is checked and compiled into steps.

Most macros are never used, so a list in which nothing can be wrong is read only when needed.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.preprocess.lexer import Lexer
from ourocc.preprocess.tokens import (
    AFTER_SPACE,
    COMMA,
    ELLIPSIS,
    END,
    HASH,
    HASH_HASH,
    IDENTIFIER,
    LPAREN,
    RPAREN,
    WORD_MASK,
    Meaning,
    Word,
    Words,
    position_of,
    punctuator_of,
    spell,
    word_of,
)

# What a step does with its token. Its operand lies above OPERAND_SHIFT.
COPY: Final = 0
EXPANDED_ARGUMENT: Final = 1  # operand: the parameter
RAW_ARGUMENT: Final = 2  # operand: the parameter
OPTIONAL: Final = 3  # __VA_OPT__; operand: the index of its closing parenthesis
OPERATOR: Final = 4  # `#`, `##` or a parenthesis of __VA_OPT__, whose work is in other steps
ACTION_MASK: Final = 7
STRINGIFIED: Final = 8
PASTED: Final = 16  # onto what came before
UNSPACED: Final = 32  # the space before it is within __VA_OPT__'s parenthesis
OPERAND_SHIFT: Final = 6


@final
class Macro(Meaning):
    def __init__(self, name: Word, position: i64) -> None:
        self.name = name
        self.position = position
        self.is_builtin = False
        self.is_poison = False
        self.is_function = False
        self.is_variadic = False
        self.is_used = False
        self.is_kept = False  # every unit that meets its definition gets this very object
        self.parameters = vec[i64]()  # word numbers
        self.body = vec[i64]()
        self.steps = vec[i64]()  # one a token of the body; none if it is all plain copying
        self.unread: Lexer | None = None  # set until `complete` has read the body from it
        self.body_offset: i64 = 0

    def complete(self) -> None:
        lexer = self.unread
        if lexer is None:
            return
        self.unread = None
        body = self.body = lexer.line_at(self.body_offset)
        if self.is_kept:
            lexer.words.keep()
        if len(body) > 0:
            body[0] &= ~AFTER_SPACE
        if self.is_function:
            self.steps = _compile(self, -1, False)

    def same_as(self, other: "Macro") -> bool:
        self.complete()
        other.complete()
        return (
            self.is_function == other.is_function
            and self.is_variadic == other.is_variadic
            and _same_tokens(self.parameters, other.parameters)
            and _same_tokens(self.body, other.body)
        )

    def definition(self, words: Words) -> str:
        self.complete()
        head = self.name.text
        if self.is_function:
            names = [words.all[number].text for number in self.parameters]
            if self.is_variadic:
                names[-1] = names[-1].removeprefix("__VA_ARGS__") + "..."
            head += f"({','.join(names)})"
        return f"#define {head} {spell(words, self.body)}"


def _same_tokens(left: vec[i64], right: vec[i64]) -> bool:
    if len(left) != len(right):
        return False
    for index in range(len(left)):
        if (left[index] ^ right[index]) & (WORD_MASK | AFTER_SPACE):
            return False
    return True


_BASIC_PUNCTUATION: Final = "!\"#%&'()*+,-./:;<=>?[\\]^{|}~"  # C90 lets these touch a macro's name


@final
class DefinitionReader:
    def __init__(self, words: Words, standard: i64, has_va_opt: bool) -> None:
        self.standard = standard
        self.words = words
        self.va_args = words.intern(IDENTIFIER, "__VA_ARGS__").number
        self.va_opt = words.intern(IDENTIFIER, "__VA_OPT__").number if has_va_opt else -1

    def read(self, lexer: Lexer, name: i64) -> Macro:
        """The rest of a `#define`, after the token `name`."""
        macro = Macro(self.words.of(name), position_of(name))
        diagnostics = lexer.dialect.diagnostics
        if lexer.data[lexer.offset] == ord("("):
            lexer.next()
            self._parameters(lexer, macro)
        macro.body_offset = lexer.offset
        is_set_off = macro.is_function or lexer.data[lexer.offset] <= ord(" ")
        if is_set_off and not macro.is_variadic and lexer.skip_plain_line():
            macro.unread = lexer
            return macro
        token = lexer.next()
        if word_of(token) != END and not token & AFTER_SPACE:
            if not macro.is_function and not lexer.dialect.assembly:
                message = "missing white space after the macro name"
                if self.standard < 1999 and self.words.of(token).text[0] in _BASIC_PUNCTUATION:
                    diagnostics.warn("", position_of(token), message)
                else:
                    diagnostics.pedantic("", position_of(token), message)
        token &= ~AFTER_SPACE
        body = vec[i64]()
        needs_steps = macro.is_function
        while word_of(token) != END:
            word = punctuator_of(token)
            if word == HASH_HASH:
                needs_steps = True
            elif word == self.va_args and word not in macro.parameters:
                message = "__VA_ARGS__ can only appear in a macro whose last parameter is '...'"
                diagnostics.pedantic("", position_of(token), message)
            body = append(body, token)
            token = lexer.next()
        macro.body = body
        if macro.is_variadic:
            self._check_portability(macro, diagnostics)
        if needs_steps:
            macro.steps = _compile(macro, self.va_opt, lexer.dialect.assembly)
        return macro

    def _check_portability(self, macro: Macro, diagnostics: Diagnostics) -> None:
        if not diagnostics.is_enabled("pedantic"):
            return
        if macro.parameters[len(macro.parameters) - 1] != self.va_args:
            message = "ISO C does not permit named variadic macros"
            diagnostics.pedantic("variadic-macros", macro.position, message)
        elif self.standard < 1999:
            message = "variadic macros were introduced in C99"
            diagnostics.pedantic("variadic-macros", macro.position, message)
        for token in macro.body:
            if word_of(token) == self.va_opt and self.standard < 2023:
                diagnostics.pedantic("pedantic", position_of(token), "__VA_OPT__ needs C23")

    def _parameters(self, lexer: Lexer, macro: Macro) -> None:
        macro.is_function = True
        token = lexer.next()
        if word_of(token) == RPAREN:
            return
        while True:
            word = self.words.of(token)
            if word.number == ELLIPSIS:
                macro.parameters = append(macro.parameters, self.va_args)
            elif word.kind != IDENTIFIER:
                raise CompileError(position_of(token), "expected a parameter name")
            elif word.number in macro.parameters:
                raise CompileError(position_of(token), f"duplicate macro parameter '{word.text}'")
            else:
                macro.parameters = append(macro.parameters, word.number)
                token = lexer.next()
            if word_of(token) == ELLIPSIS:
                macro.is_variadic = True
                token = lexer.next()
            if word_of(token) == RPAREN:
                return
            if word_of(token) != COMMA or macro.is_variadic:
                raise CompileError(position_of(token), "expected ')' to end the macro's parameters")
            token = lexer.next()


def _compile(macro: Macro, va_opt: i64, is_assembly: bool) -> vec[i64]:
    body = macro.body
    steps = vec[i64]([COPY] * len(body))
    flags: i64 = 0
    # The tokens that `##` may not be, within the body or the current __VA_OPT__.
    first: i64 = 0
    last = len(body) - 1
    for index in range(len(body)):
        token = body[index]
        word = punctuator_of(token)
        following = punctuator_of(body[index + 1]) if index + 1 < len(body) else END
        if index > last:
            first, last = 0, len(body) - 1
        if steps[index] == OPERATOR:
            flags = flags if index < first else 0
            continue
        if word == HASH_HASH:
            if index == first or index == last:
                message = "'##' cannot appear at either end of a macro expansion"
                raise CompileError(position_of(token), message)
            steps[index] = OPERATOR
            flags |= PASTED
            continue
        if word == HASH and macro.is_function:
            if following in macro.parameters or (following == va_opt and macro.is_variadic):
                steps[index] = OPERATOR
                flags |= STRINGIFIED
                continue
            if not is_assembly:
                message = "'#' is not followed by a macro parameter"
                raise CompileError(position_of(token), message)
        step: i64 = COPY
        if word == va_opt and macro.is_variadic:
            if first:
                raise CompileError(position_of(token), "__VA_OPT__ may not be nested")
            closing = _closing_parenthesis(body, index)
            first, last = index + 2, closing - 1
            steps[index] = OPTIONAL | closing << OPERAND_SHIFT | flags
            steps[index + 1] = steps[closing] = OPERATOR
            # Its first operand stands in its place, unless they all become a string.
            flags = UNSPACED if flags & STRINGIFIED else flags | UNSPACED
            continue
        for parameter in range(len(macro.parameters)):
            if macro.parameters[parameter] == word:
                is_pasted = following == HASH_HASH or (flags & PASTED and index != first)
                is_raw = is_pasted or flags & STRINGIFIED
                step = RAW_ARGUMENT if is_raw else EXPANDED_ARGUMENT
                step |= parameter << OPERAND_SHIFT
        steps[index] = step | flags
        flags = 0
    return steps


def _closing_parenthesis(body: vec[i64], keyword: i64) -> i64:
    depth: i64 = 0
    for index in range(keyword + 1, len(body)):
        word = word_of(body[index])
        if word == LPAREN:
            depth += 1
        elif depth == 0:
            break
        elif word == RPAREN:
            depth -= 1
            if depth == 0:
                return index
    raise CompileError(position_of(body[keyword]), "__VA_OPT__ needs text in parentheses")
