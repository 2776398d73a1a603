"""Macro expansion.

Tokens come from `pending`, a stack with the next token on top, and from the lexer when that is
empty. An expansion is pushed there above a mark that holds its macro's word; the macro is off
until the mark is popped. An argument is expanded by pushing it above an END.

Arguments and results are built on a second stack, `work`, and known by their ranges in it, so
expanding a macro allocates nothing.
"""

from typing import Final, cast, final

from librt.vecs import extend, pop, vec
from mypy_extensions import i64

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.language import Language
from ourocc.preprocess.lexer import Dialect, Lexer, line_lexer
from ourocc.preprocess.macros import (
    ACTION_MASK,
    COPY,
    EXPANDED_ARGUMENT,
    OPERAND_SHIFT,
    OPERATOR,
    OPTIONAL,
    PASTED,
    RAW_ARGUMENT,
    STRINGIFIED,
    UNSPACED,
    Macro,
)
from ourocc.preprocess.recorder import Recorder
from ourocc.preprocess.tokens import (
    AFTER_SPACE,
    CHARACTER,
    COMMA,
    END,
    IDENTIFIER,
    LAST_DIGRAPH,
    LPAREN,
    NEVER_EXPAND,
    NUMBER,
    POSITION_SHIFT,
    RPAREN,
    SPACING,
    STARTS_DIRECTIVE,
    STARTS_LINE,
    STRING,
    WORD_MASK,
    Word,
    Words,
    position_of,
)

MAX_ARGUMENT_NESTING: Final = 2000
MAX_TOKENS: Final = 1 << 27

# An argument's record in `ranges`: where its raw tokens lie in `work`, then its expanded ones,
# then the spacing that an empty expansion left after those.
_RECORD: Final = 5
_EXPANDED: Final = 2
_TRAILING: Final = 4
_NOT_YET: Final = -1
_ROOM: Final = vec[i64]([0] * 256)


@final
class Stack:
    def __init__(self) -> None:
        self.items = vec[i64]()  # those past `size` are room to grow
        self.size: i64 = 0

    def push(self, item: i64) -> None:
        if self.size == len(self.items):
            self._grow()
        self.items[self.size] = item
        self.size += 1

    def reserve(self, count: i64) -> None:
        while self.size + count > len(self.items):
            self._grow()

    def _grow(self) -> None:
        if len(self.items) >= MAX_TOKENS:
            position = position_of(max(self.items[max(self.size - 1, 0)], 0))
            raise CompileError(position, f"more than {MAX_TOKENS} tokens")
        self.items = extend(self.items, _ROOM)

    def contents(self) -> vec[i64]:
        while len(self.items) > self.size:
            self.items, _ = pop(self.items)
        return self.items

    def push_reversed(self, tokens: vec[i64], start: i64, end: i64, addend: i64) -> None:
        self.reserve(end - start)
        items = self.items
        size = self.size
        while end > start:
            end -= 1
            items[size] = tokens[end] + addend
            size += 1
        self.size = size

    def push_all(self, tokens: vec[i64]) -> None:
        self.reserve(len(tokens))
        items = self.items
        size = self.size
        for token in tokens:
            items[size] = token
            size += 1
        self.size = size

    def repeat(self, start: i64, end: i64) -> None:
        """Push a copy of a range of this stack."""
        self.reserve(end - start)
        items = self.items
        size = self.size
        while start < end:
            items[size] = items[start]
            start += 1
            size += 1
        self.size = size


class Expander:
    """Turns the lexer's tokens into expanded ones. A subclass supplies the directives."""

    def __init__(self, dialect: Dialect, language: Language) -> None:
        self.dialect = dialect
        self.language = language
        self.words: Words = dialect.words
        self.diagnostics: Diagnostics = dialect.diagnostics
        self.sources = dialect.diagnostics.sources
        self.expansions = self.sources.expansions  # where the next is entered
        self.recorder = Recorder(self.words)
        self.pauses = False  # `next` returns the `#` of each directive, once it has been run
        self.lexer: Lexer = line_lexer(dialect, "", 0)
        self.pending = Stack()
        self.work = Stack()
        self.ranges = Stack()
        self.is_in_arguments = False  # the directive being run is among a macro's
        self.spacing: i64 = 0  # what a macro's name leaves to the first token in its place
        self.nesting: i64 = 0  # how many arguments are being expanded

    def run_directive(self, hash_token: i64) -> None:
        raise NotImplementedError

    def expand_builtin(self, name: i64) -> i64:
        """The token that stands for a built-in macro, or END if it leaves none."""
        raise NotImplementedError

    def raw(self) -> i64:
        """The next token, unexpanded."""
        pending = self.pending
        while pending.size > 0:
            pending.size -= 1
            token = pending.items[pending.size]
            if token >= 0:
                return token
            self._end_expansion(token)
        return self.lexer.next()

    def _end_expansion(self, mark: i64) -> None:
        self.words.all[~mark & WORD_MASK].is_expanding = False
        self.spacing |= ~mark & AFTER_SPACE

    def settle(self) -> bool:
        """End the expansions that have no tokens left. Returns whether the lexer's come next."""
        pending = self.pending
        while pending.size > 0 and pending.items[pending.size - 1] < 0:
            pending.size -= 1
            self._end_expansion(pending.items[pending.size])
        return pending.size == 0

    def next(self) -> i64:
        """The next token that no macro replaces. Each file and each directive ends in END."""
        while True:
            token = self.raw()
            if token & STARTS_DIRECTIVE:
                self.spacing = 0
                self.run_directive(token)
                if self.pauses:
                    return token
                continue
            token |= self.spacing
            self.spacing = 0
            if token & WORD_MASK <= LAST_DIGRAPH:
                return token
            word = self.words.all[token & WORD_MASK]
            if word.noted_at < self.recorder.time:
                self._note(word)
            if word.macro is None or token & NEVER_EXPAND:
                return token
            if word.is_expanding:
                return token | NEVER_EXPAND
            macro = cast(Macro, word.macro)
            if macro.is_builtin:
                result = self.expand_builtin(token)
                if result != END:
                    return result
            elif not self._expand(macro, token):
                return token

    def _note(self, word: Word) -> None:
        macro = word.macro
        if self.lexer.in_directive and macro is not None and not cast(Macro, macro).is_function:
            self.recorder.note_in_condition(word)
        else:
            self.recorder.note(word)

    def abandon_line(self) -> None:
        """Forget what is left of a directive after an error."""
        self.lexer.skip_line()
        while self.pending.size > 0:
            self.raw()
        self.spacing = 0

    def _expand(self, macro: Macro, name: i64) -> bool:
        """Put the macro's replacement in the place of `name`, unless it lacks its arguments."""
        work = self.work
        work_start = work.size
        arguments = self.ranges.size
        if macro.is_function:
            following = self.raw()
            if following & WORD_MASK != LPAREN:
                if following & WORD_MASK != END or self.nesting > 0:
                    self.pending.push(following)
                return False
            if not self._collect_arguments(macro, name):
                work.size = work_start
                self.ranges.size = arguments
                return False
        macro.is_used = True
        macro.complete()
        body = macro.body
        if len(body) > 0:
            shift = self._allot_positions(macro, name) << POSITION_SHIFT
            if len(macro.steps) == 0:
                self.pending.push(~macro.name.number)
                self.pending.push_reversed(body, 0, len(body), shift)
            else:
                self._expand_arguments(macro, arguments, name)
                result = work.size
                spacing = self._substitute(macro, 0, len(body), arguments, shift)
                if work.size > result:
                    work.items[result] &= ~AFTER_SPACE
                self.pending.push(~(macro.name.number | spacing))
                self.pending.push_reversed(work.items, result, work.size, 0)
            macro.name.is_expanding = True
        work.size = work_start
        self.ranges.size = arguments
        self.spacing = name & SPACING
        return True

    def _allot_positions(self, macro: Macro, name: i64) -> i64:
        first = macro.body[0] >> POSITION_SHIFT
        size = (macro.body[len(macro.body) - 1] >> POSITION_SHIFT) - first + 1
        use = name >> POSITION_SHIFT
        if not self.expansions.has_room(size):
            self.recorder.spoil()
            self.expansions = self.sources.expansions
            if not self.expansions.has_room(size):
                raise CompileError(use, "too much macro expansion in one translation unit")
        return self.expansions.add(macro.name.text, use, first, size)

    def _collect_arguments(self, macro: Macro, name: i64) -> bool:
        work = self.work
        wanted = len(macro.parameters)
        first = start = work.size
        count: i64 = 1
        depth: i64 = 0
        keep_comments = self.lexer.keep_comments
        self.lexer.keep_comments = False
        while True:
            token = self.raw() | self.spacing
            self.spacing = 0
            number = token & WORD_MASK
            if number > LAST_DIGRAPH:
                if self.words.all[number].is_expanding:
                    token |= NEVER_EXPAND
            elif number == LPAREN:
                depth += 1
            elif number == RPAREN:
                if depth == 0:
                    break
                depth -= 1
            elif number == COMMA:
                if depth == 0 and (count != wanted or not macro.is_variadic):
                    self._record_argument(start, work.size)
                    start = work.size
                    count += 1
                    continue
            elif number == END:
                if self.nesting > 0:
                    self.pending.push(token)
                message = f"unterminated argument list invoking macro '{macro.name.text}'"
                self.diagnostics.error(self.sources.outermost_use(position_of(name)), message)
                return False
            elif token & STARTS_DIRECTIVE:
                message = "a directive within macro arguments is not portable"
                self.diagnostics.pedantic("pedantic", position_of(token), message)
                self.is_in_arguments = True
                self.run_directive(token)
                self.is_in_arguments = False
                continue
            if token & STARTS_LINE:
                token = token & ~STARTS_LINE | AFTER_SPACE
            work.push(token)
        self.lexer.keep_comments = keep_comments
        is_empty = count == 1 and work.size == first
        if macro.is_variadic and wanted == 1 and is_empty and self.language.gnu:
            count = 0
        else:
            self._record_argument(start, work.size)
        if macro.is_variadic and count == wanted - 1:
            self._record_argument(_NOT_YET, _NOT_YET)  # left out, which is not the same as empty
        elif count != wanted and not (wanted == 0 and is_empty):
            message = f"macro '{macro.name.text}' takes {wanted} arguments, but {count} were given"
            self.diagnostics.error(self.sources.outermost_use(position_of(name)), message)
            return False
        return True

    def _record_argument(self, start: i64, end: i64) -> None:
        ranges = self.ranges
        ranges.push(start)
        ranges.push(end)
        ranges.push(_NOT_YET)
        ranges.push(_NOT_YET)
        ranges.push(0)

    def _expand_arguments(self, macro: Macro, arguments: i64, name: i64) -> None:
        """Expand, once each, the arguments that the replacement needs expanded."""
        index: i64 = 0
        while index < len(macro.steps):
            step = macro.steps[index]
            if step & ACTION_MASK == EXPANDED_ARGUMENT:
                self._expand_argument(arguments + (step >> OPERAND_SHIFT) * _RECORD, name)
            elif step & ACTION_MASK == OPTIONAL:
                self._expand_argument(arguments + (len(macro.parameters) - 1) * _RECORD, name)
                if not self._has_variable_arguments(macro, arguments):
                    index = step >> OPERAND_SHIFT
            index += 1

    def _has_variable_arguments(self, macro: Macro, arguments: i64) -> bool:
        record = arguments + (len(macro.parameters) - 1) * _RECORD + _EXPANDED
        return self.ranges.items[record] != self.ranges.items[record + 1]

    def _expand_argument(self, record: i64, name: i64) -> None:
        ranges = self.ranges
        if ranges.items[record + _EXPANDED] != _NOT_YET:
            return
        work = self.work
        start = ranges.items[record]
        end = ranges.items[record + 1]
        if self._names_a_macro(start, end):
            if self.nesting == MAX_ARGUMENT_NESTING:
                message = f"macro arguments nested more than {MAX_ARGUMENT_NESTING} deep"
                raise CompileError(position_of(name), message)
            self.nesting += 1
            self.pending.push(name >> POSITION_SHIFT << POSITION_SHIFT | END)
            self.pending.push_reversed(work.items, start, end, 0)
            start = work.size
            while True:
                token = self.next()
                if token & WORD_MASK == END:
                    break
                work.push(token)
            end = work.size
            ranges.items[record + _TRAILING] = token & AFTER_SPACE
            self.nesting -= 1
        ranges.items[record + _EXPANDED] = start
        ranges.items[record + _EXPANDED + 1] = end

    def _names_a_macro(self, start: i64, end: i64) -> bool:
        tokens = self.work.items
        for index in range(start, end):
            number = tokens[index] & WORD_MASK
            if number > LAST_DIGRAPH:
                word = self.words.all[number]
                if word.macro is not None:
                    return True
                if word.noted_at < self.recorder.time:
                    self.recorder.note(word)
        return False

    def _substitute(self, macro: Macro, index: i64, end: i64, arguments: i64, shift: i64) -> i64:
        """Push onto `work` what the steps from `index` to `end` make.

        Returns the spacing that empty operands leave to the next token.
        """
        work = self.work
        body = macro.body
        steps = macro.steps
        left_is_empty = True  # so `##` has nothing to paste onto
        spacing: i64 = 0
        while index < end:
            step = steps[index]
            token = body[index] + shift
            index += 1
            if step == COPY:
                work.push(token | spacing)
                spacing = 0
                left_is_empty = False
                continue
            action = step & ACTION_MASK
            if action == OPERATOR:
                continue
            if not step & (PASTED | UNSPACED):
                spacing |= (body[index - 2] if step & STRINGIFIED else token) & AFTER_SPACE
            start = work.size
            trailing: i64 = 0
            if action == COPY:
                work.push(token)
            elif action == OPTIONAL:
                closing = step >> OPERAND_SHIFT
                if closing > index + 1 and self._has_variable_arguments(macro, arguments):
                    if not step & STRINGIFIED:
                        continue
                    self._substitute(macro, index, closing, arguments, shift)
                index = closing
            else:
                record = arguments + (step >> OPERAND_SHIFT) * _RECORD
                if action != RAW_ARGUMENT:
                    trailing = self.ranges.items[record + _TRAILING]
                    record += _EXPANDED
                work.repeat(self.ranges.items[record], self.ranges.items[record + 1])
                if not left_is_empty and self._is_comma_idiom(macro, step, start):
                    if self.ranges.items[record] == _NOT_YET:
                        work.size -= 1
                    left_is_empty = work.size <= start
                    continue
            if step & STRINGIFIED:
                self._stringify(start, token)
            if work.size == start:
                left_is_empty = left_is_empty or not step & PASTED
                spacing |= trailing
                continue
            if step & PASTED and not left_is_empty:
                self._paste(start)
            else:
                work.items[start] = work.items[start] & ~AFTER_SPACE | spacing
            spacing = trailing
            left_is_empty = False
        return spacing

    def _is_comma_idiom(self, macro: Macro, step: i64, start: i64) -> bool:
        """`, ## __VA_ARGS__` pastes nothing, and drops the comma if the arguments are left out."""
        return (
            macro.is_variadic
            and step == RAW_ARGUMENT | PASTED | (len(macro.parameters) - 1) << OPERAND_SHIFT
            and self.work.items[start - 1] & WORD_MASK == COMMA
        )

    def _stringify(self, start: i64, origin: i64) -> None:
        """Replace the top of `work`, from `start`, with one string literal."""
        work = self.work
        recorder = self.recorder
        is_counting = len(recorder.patterns) > 0
        parts = ['"']
        backslashes: i64 = 0
        for index in range(start, work.size):
            token = work.items[index]
            word = self.words.of(token)
            text = recorder.pattern_of(word) if is_counting else word.text
            if token & AFTER_SPACE and index > start:
                parts.append(" ")
            if word.kind == STRING or word.kind == CHARACTER:
                text = text.replace("\\", "\\\\").replace('"', '\\"')
            backslashes = backslashes + 1 if text == "\\" else 0
            parts.append(text)
        if backslashes & 1:
            self.diagnostics.warn("", position_of(origin), "ignoring the string's final '\\'")
            parts.pop()
        parts.append('"')
        work.size = start
        text = "".join(parts)
        if is_counting:
            work.push(origin & ~WORD_MASK | recorder.stand_in(STRING, text))
        else:
            work.push(origin & ~WORD_MASK | self.words.intern(STRING, text).number)

    def _paste(self, right: i64) -> None:
        """Join the token at `right` in `work` onto the one before it."""
        work = self.work
        left_token = work.items[right - 1]
        left_word = self.words.of(left_token)
        right_word = self.words.of(work.items[right])
        text = left_word.text + right_word.text
        if left_word.kind == IDENTIFIER and (
            right_word.kind == IDENTIFIER
            or (right_word.kind == NUMBER and right_word.text.isalnum())
        ):
            number = self.words.intern(IDENTIFIER, text).number
        else:
            number = self._one_token(text, position_of(left_token))
        if number == END:
            if not self.dialect.assembly:
                pair = f"'{left_word.text}' and '{right_word.text}'"
                message = f"pasting {pair} does not give a valid preprocessing token"
                self.diagnostics.error(position_of(left_token), message)
            work.items[right] &= ~AFTER_SPACE
            return
        if len(self.recorder.patterns) > 0:
            number = self.recorder.pasted(left_word, right_word, number)
        work.items[right - 1] = left_token & ~(WORD_MASK | NEVER_EXPAND) | number
        work.size -= 1
        for index in range(right, work.size):
            work.items[index] = work.items[index + 1]

    def _one_token(self, text: str, position: i64) -> i64:
        """The word that is all of `text`, or END."""
        if text.startswith("/*"):
            return END
        lexer = line_lexer(self.dialect, text, position)
        number = lexer.next() & WORD_MASK
        return number if lexer.offset == len(lexer.data) - 1 else END
