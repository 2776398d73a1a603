"""The expressions of `#if`. Every value is 64 bits wide, signed or unsigned."""

from typing import Final, cast, final

from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError
from ourocc.base.source import is_from_macro
from ourocc.preprocess import operators
from ourocc.preprocess import tokens as t
from ourocc.preprocess.expander import Expander
from ourocc.preprocess.literals import code_units
from ourocc.preprocess.macros import Macro
from ourocc.preprocess.options import PreprocessorOptions
from ourocc.preprocess.tokens import Word, position_of, word_of

MAX_NESTING: Final = 2000

_MASK: Final = (1 << 64) - 1
_CONDITIONAL: Final = 2
_UNARY: Final = 13
_PRECEDENCE: Final = {
    t.COMMA: 1,
    t.QUESTION: _CONDITIONAL,
    t.OR_OR: 3,
    t.AND_AND: 4,
    t.BAR: 5,
    t.CARET: 6,
    t.AMPERSAND: 7,
    t.EQUAL: 8,
    t.NOT_EQUAL: 8,
    t.LESS: 9,
    t.GREATER: 9,
    t.LESS_EQUAL: 9,
    t.GREATER_EQUAL: 9,
    t.SHIFT_LEFT: 10,
    t.SHIFT_RIGHT: 10,
    t.PLUS: 11,
    t.MINUS: 11,
    t.STAR: 12,
    t.SLASH: 12,
    t.PERCENT: 12,
}


def is_defined(expander: Expander, name: Word) -> bool:
    expander.recorder.note_in_condition(name)
    if name.macro is None or cast(Macro, name.macro).is_poison:
        return False
    cast(Macro, name.macro).is_used = True
    return True


def _signed(value: int, bits: int) -> int:
    if 0 <= value < 128:  # most are, and the rest of this needs long integers
        return value
    half = 1 << (bits - 1)
    return ((value + half) & (2 * half - 1)) - half


@final
class Condition:
    """One expression, read from the expander. Values are (number, is_unsigned)."""

    def __init__(self, expander: Expander, options: PreprocessorOptions) -> None:
        self.expander = expander
        self.options = options
        self.token: i64 = expander.next()
        self.depth: i64 = 0

    def evaluate(self, closer: i64) -> int:
        """The value of the expression, which the word `closer` must end."""
        value, _ = self._expression(1, True)
        if word_of(self.token) != closer:
            text = self.expander.words.of(self.token).text
            raise CompileError(position_of(self.token), f"expected an operator before '{text}'")
        return value

    def _advance(self) -> i64:
        token = self.token
        self.token = self.expander.next()
        return token

    def _expect(self, word: i64) -> None:
        if word_of(self.token) != word:
            text = self.expander.words.all[word].text
            raise CompileError(position_of(self.token), f"missing '{text}' in expression")
        self._advance()

    def _expression(self, lowest: int, is_live: bool) -> tuple[int, bool]:
        self.depth += 1
        if self.depth > MAX_NESTING:
            message = f"expression nested more than {MAX_NESTING} deep"
            raise CompileError(position_of(self.token), message)
        value, unsigned = self._operand(is_live)
        while True:
            operator = word_of(self.token)
            precedence = _PRECEDENCE.get(operator, 0)
            if precedence < lowest:
                self.depth -= 1
                return value, unsigned
            position = position_of(self._advance())
            if operator == t.QUESTION:
                chosen, chosen_unsigned = self._expression(1, is_live and value != 0)
                self._expect(t.COLON)
                other, unsigned = self._expression(_CONDITIONAL, is_live and value == 0)
                unsigned = unsigned or chosen_unsigned
                value = chosen if value else other
                value = value & _MASK if unsigned else value
            elif operator == t.AND_AND or operator == t.OR_OR:
                is_decided = (value != 0) == (operator == t.OR_OR)
                right, _ = self._expression(precedence + 1, is_live and not is_decided)
                value, unsigned = int((value if is_decided else right) != 0), False
            elif operator == t.COMMA:
                if is_live:
                    self.expander.diagnostics.pedantic("pedantic", position, "comma in #if")
                value, unsigned = self._expression(precedence + 1, is_live)
            else:
                right, right_unsigned = self._expression(precedence + 1, is_live)
                if not operators.is_shift(operator):
                    if right_unsigned or unsigned:
                        if (
                            min(value, right) < 0
                            and is_live
                            and operator != t.EQUAL
                            and operator != t.NOT_EQUAL
                            and self.expander.diagnostics.is_enabled("all")
                        ):
                            self.expander.diagnostics.warn(
                                "", position, "an operand changes sign when promoted"
                            )
                        value, right, unsigned = value & _MASK, right & _MASK, True
                elif right < 0:  # as in GCC, it goes the other way
                    operator = t.SHIFT_LEFT if operator == t.SHIFT_RIGHT else t.SHIFT_RIGHT
                    right = -right
                exact = operators.exact(operator, value, right)
                if exact is None:
                    if is_live:
                        raise CompileError(position, "division by zero in #if")
                    continue
                unsigned = unsigned and not operators.is_comparison(operator)
                value = self._wrap(exact, unsigned, position, is_live)

    def _wrap(self, exact: int, unsigned: bool, position: i64, is_live: bool) -> int:
        if unsigned:
            return exact & _MASK
        value = _signed(exact, 64)
        if value != exact and is_live:
            self.expander.diagnostics.pedantic("", position, "integer overflow in #if")
        return value

    def _operand(self, is_live: bool) -> tuple[int, bool]:
        word = self.expander.words.of(self.token)
        position = position_of(self.token)
        if word.kind == t.IDENTIFIER:
            return self._identifier(word, position, is_live), False
        if word.number == t.END:
            raise CompileError(position, "expected a value in expression")
        self._advance()
        if word.kind == t.NUMBER:
            return self._number(word.text, position)
        if word.kind == t.CHARACTER:
            return self._character(word.text, position)
        if word.number == t.LPAREN:
            result = self._expression(1, is_live)
            self._expect(t.RPAREN)
            return result
        if word.text not in ("+", "-", "~", "!"):
            raise CompileError(position, f"'{word.text}' is not valid in a preprocessor expression")
        value, unsigned = self._expression(_UNARY, is_live)
        if word.number == t.BANG:
            return int(value == 0), False
        exact = value if word.number == t.PLUS else -value if word.number == t.MINUS else ~value
        return self._wrap(exact, unsigned, position, is_live), unsigned

    def _identifier(self, word: Word, position: i64, is_live: bool) -> int:
        expander = self.expander
        value = 0
        if word.text == "defined":
            if is_from_macro(position):
                message = "this use of 'defined' may not be portable"
                expander.diagnostics.pedantic(
                    "expansion-to-defined", expander.sources.outermost_use(position), message
                )
            name = expander.words.of(expander.raw())
            has_parentheses = name.number == t.LPAREN
            if has_parentheses:
                name = expander.words.of(expander.raw())
            if name.kind != t.IDENTIFIER:
                raise CompileError(position, "operator 'defined' requires an identifier")
            if has_parentheses and word_of(expander.raw()) != t.RPAREN:
                raise CompileError(position, "missing ')' after 'defined'")
            value = int(is_defined(expander, name))
        elif expander.language.standard >= 2023 and word.text in ("true", "false"):
            value = int(word.text == "true")
        elif is_live and expander.diagnostics.is_enabled("undef"):
            expander.diagnostics.warn("undef", position, f"'{word.text}' is not defined, so is 0")
        self._advance()
        return value

    def _number(self, text: str, position: i64) -> tuple[int, bool]:
        digits = text.replace("'", "").rstrip("uUlLwW")
        if text.lower().rstrip("u").endswith("wb"):
            digits = text.replace("'", "").rstrip("uU")[:-2].rstrip("uU")
        suffix = text.replace("'", "")[len(digits) :]
        is_octal = digits.startswith("0") and digits.isdigit()
        try:
            value = int(digits, 8 if is_octal else 0)
        except ValueError:
            value = -1
        size = suffix.replace("U", "u").replace("u", "", 1)
        if value < 0 or "_" in digits or size not in ("", "l", "L", "ll", "LL", "wb", "WB"):
            raise CompileError(position, f"'{text}' is not an integer constant")
        if value > _MASK:
            self.expander.diagnostics.pedantic("", position, "integer constant is too large")
            value &= _MASK
        return value, size != suffix or value >> 63 != 0

    def _character(self, text: str, position: i64) -> tuple[int, bool]:
        prefix, _, body = text[:-1].partition("'")
        charset = self.expander.language.execution_charset
        units = code_units(body, prefix in ("L", "u", "U"), position, "" if prefix else charset)
        if not units:
            raise CompileError(position, "empty character constant")
        if max(units) >> (16 if prefix == "u" else 32 if prefix in ("L", "U") else 8):
            self.expander.diagnostics.pedantic("", position, "escape sequence out of range")
        if prefix == "L" and self.options.wchar_is_signed:
            return _signed(units[-1], 32), False
        if prefix or (len(units) == 1 and not self.options.char_is_signed):
            return units[-1], True
        if len(units) == 1:
            return _signed(units[0], 8), False
        self.expander.diagnostics.warn("multichar", position, "multi-character constant")
        return _signed(int.from_bytes(bytes([unit & 0xFF for unit in units]), "big"), 32), False
