"""What parsing a piece of a header depended on, and which names it declared.

All that the declarations so far have made of a name is summed up in one number, its *state*. It
holds a *meaning* for the ordinary identifier and another for the tag. Declarations have the same
meaning if they have the same words, outside the bodies of functions, and found the same states.
Merely naming a tag depends only on its kind, so the order of forward declarations is no matter.

Facts and effects are triples: a word's number, a mask of its state, and the value under the mask.
"""

from __future__ import annotations

from typing import Final, final

from librt.strings import BytesWriter, write_i32_le, write_i64_le
from librt.vecs import append, extend, vec
from mypy_extensions import i32, i64

from ourocc.context import usage
from ourocc.context.state import Outline, Parser, TagBinding, binding_to_hide
from ourocc.parse.dormancy import is_dormant, refers_by_text
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.memory import HeaderMemory, Piece
from ourocc.preprocess.tokens import Meaning, Word, to_bytes
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.builtin_table import find_builtin
from ourocc.tree.nodes import find_attribute

# The fields of a state.
_IS_TYPEDEF: Final = 1
_UNKNOWN: Final = (1 << 27) - 1  # the meaning of what no check describes; no fact mentions it
MEANING: Final = _UNKNOWN << 1
_ORDINARY: Final = MEANING | _IS_TYPEDEF
_STRUCT: Final = 1 << 28
_UNION: Final = 1 << 29
_ENUM: Final = 1 << 30
_RETIRED: Final = 1 << 31  # deprecated or unavailable
_KINDS: Final = _STRUCT | _UNION | _ENUM | _RETIRED
_TAG_SHIFT: Final = 32
_TAG_MEANING: Final = _UNKNOWN << _TAG_SHIFT
MEANINGS: Final = MEANING | _TAG_MEANING  # a value with all of either field's bits is unknown

# Beside those of context/usage.py.
_IN_HEAD: Final = 1 << 9
_COUNTED: Final = 1 << 10
_LISTED: Final = 1 << 11

_MOST_CHECKS: Final = 8  # of one piece
_CHECK_BYTES: Final = 300
_MEANING_BYTES: Final = 120


@final
class Check(Meaning):
    """Where the facts hold, the piece has these effects."""

    def __init__(self, context: str) -> None:
        self.context = context
        # The head's come first. Where only its facts hold, the piece still has its effects.
        self.facts = vec[i64]()
        self.effects = vec[i64]()
        self.head_facts: i64 = 0
        self.head_effects: i64 = 0
        self.is_whole = False  # if not, only the head is described
        self.is_dormant = False  # it is silent, and adds nothing to the object unless it is used
        self.statics_used = vec[Word]()  # those that would otherwise be reported as unused


def hold(facts: vec[i64], end: i64, states: vec[i64]) -> bool:
    for index in range(0, end, 3):
        if states[facts[index]] & facts[index + 1] != facts[index + 2]:
            return False
    return True


def has_fresh_names(p: Parser, piece: Piece, states: vec[i64]) -> bool:
    """Whether the words that it has made from `__COUNTER__` are as good as any others."""
    counting = piece.counting
    if counting is None:
        return True
    for word in counting.words:
        # One that has been noted is written out somewhere, perhaps in this very piece.
        if word.terminal != tok.IDENTIFIER or word.noted_at != 0 or states[word.number] != 0:
            return False
        if find_builtin(word.text, p.language) is not None:
            return False
    return len(counting.words) < 2 or len(set(counting.words)) == len(counting.words)


def _with(triples: vec[i64], word: Word, mask: i64, value: i64) -> vec[i64]:
    return append(append(append(triples, word.number), mask), value)


def _are_known(facts: vec[i64]) -> bool:
    for index in range(2, len(facts), 3):
        if facts[index] & MEANING == MEANING or facts[index] & _TAG_MEANING == _TAG_MEANING:
            return False
    return True


def _kind_of_tag(word: Word) -> i64:
    binding = word.tag
    if not isinstance(binding, TagBinding):
        return 0
    kind = binding.type.kind
    return _STRUCT if kind == ty.STRUCT else _UNION if kind == ty.UNION else _ENUM


def _is_retired(word: Word) -> bool:
    binding = word.tag
    tag = binding.type.tag if isinstance(binding, TagBinding) else None
    attributes = None if tag is None else tag.attributes
    found = find_attribute(attributes, "deprecated") or find_attribute(attributes, "unavailable")
    return found is not None


@final
class Examiner:
    """Makes a check from the marks that parsing has left on the words."""

    def __init__(self, p: Parser, memory: HeaderMemory, states: vec[i64]) -> None:
        self.p = p
        self.memory = memory
        self.states = states
        self.outline = Outline()
        self.minds_shadows = p.diagnostics.is_enabled("shadow")
        self.names = vec[Word]()  # those that the parser has marked
        # How things stood before the declarations in hand.
        self.start: i64 = 0
        self.remark_count: i64 = 0
        self.symbol_count: i64 = 0
        self.assembly_count: i64 = 0

    def begin(self) -> None:
        p = self.p
        self.start = p.index
        self.remark_count = p.diagnostics.remark_count()
        self.symbol_count = len(p.unit.symbols)
        self.assembly_count = len(p.unit.assembly)
        self.outline.restart()

    def clear_marks(self) -> None:
        p = self.p
        for index in range(self.start, p.index):
            p.words.of(p.tokens[index]).usage = 0

    def examine(self, piece: Piece | None, context: str) -> Check:
        """Of the declarations since `begin`. If they are just those of a piece, it may keep it."""
        p, outline = self.p, self.outline
        end = p.index if piece is None else piece.index + len(piece.tokens)
        outline.end_head(end)
        key = BytesWriter()
        self._list_names(key, end)
        is_known = piece is not None and self._mark_counted(piece)
        check = Check(context)
        check.facts = self._facts(_IN_HEAD, outline.head_tags)
        check.head_facts = len(check.facts)
        is_known = is_known and _are_known(check.facts)
        check.effects = self._head_effects(self._meaning(key, check) if is_known else _UNKNOWN)
        check.head_effects = len(check.effects)

        body_facts = self._facts(0, outline.body_tags)
        if piece is not None and is_known and _are_known(body_facts):
            check.is_whole = self._are_counted_names_local(piece)
        if check.is_whole:
            check.facts = extend(check.facts, body_facts)
            check.is_dormant = self._is_dormant()
            check.statics_used = self._statics_used()
        self._add_body_effects(check)
        if piece is not None and is_known:
            self._keep(piece, check)
        return check

    def _list_names(self, key: BytesWriter, end: i64) -> None:
        """Also writes the words of the head to `key`."""
        p, braces = self.p, self.outline.braces
        names = vec[Word]()
        passed: i64 = 0  # of the braces
        for index in range(self.start, end):
            while index >= braces[passed]:
                passed += 1
            word = p.words.of(p.tokens[index])
            if word.usage != 0 and not word.usage & _LISTED and word.terminal == tok.IDENTIFIER:
                word.usage |= _LISTED
                names = append(names, word)
            if not passed & 1:
                write_i32_le(key, i32(word.number))
                word.usage |= _IN_HEAD
        write_i32_le(key, -1)
        self.names = names

    def _mark_counted(self, piece: Piece) -> bool:
        """Returns whether the head is the same for every value of the counter."""
        is_same = True
        if piece.counting is not None:
            for word in piece.counting.words:
                word.usage |= _COUNTED
                is_same = is_same and not word.usage & _IN_HEAD
        return is_same

    def _are_counted_names_local(self, piece: Piece) -> bool:
        if piece.counting is not None:
            for word in piece.counting.words:
                if not word.usage & usage.BOUND_INSIDE:
                    return False
        return has_fresh_names(self.p, piece, self.states)

    def _facts(self, place: i64, consulted_tags: list[str]) -> vec[i64]:
        """Those of the names that are in the head, or of the rest."""
        facts = vec[i64]()
        for word in self.names:
            marks, state = word.usage, self.states[word.number]
            mask: i64 = 0
            if marks & _IN_HEAD == place:
                mask = _consulted(word)
            if not place and self.minds_shadows and marks & usage.BOUND_INSIDE:
                mask |= _ORDINARY
            if mask and not marks & _COUNTED:
                facts = _with(facts, word, mask, state & mask)
        for name in consulted_tags:
            word = self.p.words.intern(tok.IDENTIFIER, name)
            facts = _with(facts, word, _TAG_MEANING, self.states[word.number] & _TAG_MEANING)
        return facts

    def _meaning(self, key: BytesWriter, check: Check) -> i64:
        for number in check.facts:
            write_i64_le(key, number)
        if self.minds_shadows:  # nothing is said of hiding a system header's name
            for word in self.names:
                binding = binding_to_hide(word)
                if binding is not None and word.usage & usage.DECLARED:
                    key.append(int(self.p.diagnostics.sources.is_system(binding.symbol.position)))
        return self._number_of(key.getvalue() + to_bytes(check.context))

    def _number_of(self, key: bytes) -> i64:
        meanings = self.memory.meanings
        number = meanings.get(key)
        if number is None:
            number = meanings[key] = len(meanings) + 1
            self.memory.keep(_MEANING_BYTES + len(key))
        return number

    def _head_effects(self, meaning: i64) -> vec[i64]:
        effects = vec[i64]()
        for word in self.names:
            marks = word.usage
            if marks & usage.DECLARED:
                effects = _with(effects, word, _ORDINARY, meaning << 1 | _typedef_bit(word))
            if marks & usage.TAG_DEFINED:
                kind = _kind_of_tag(word) | (_RETIRED if _is_retired(word) else 0)
                effects = _with(effects, word, _TAG_MEANING | _KINDS, meaning << _TAG_SHIFT | kind)
            elif marks & usage.TAG_NAMED:
                effects = _with(effects, word, 0, _kind_of_tag(word))
        return effects

    def _add_body_effects(self, check: Check) -> None:
        """An `extern` in a block has a meaning that no other check gives."""
        for word in self.names:
            if word.usage & usage.LINKED_INSIDE and not word.usage & _COUNTED:
                meaning = _UNKNOWN
                if check.is_whole:
                    meaning = self._number_of(b"%d" % len(self.memory.meanings))
                check.effects = _with(check.effects, word, MEANING, meaning << 1)

    def _is_dormant(self) -> bool:
        p = self.p
        if p.diagnostics.remark_count() != self.remark_count:
            return False
        if len(p.unit.assembly) != self.assembly_count or p.types.has_variable_records:
            return False
        if p.options.has_protector and not p.options.common.settings.stack_protector:
            return False
        for index in range(self.symbol_count, len(p.unit.symbols)):
            if refers_by_text(p.unit.symbols[index]):
                return False
        for word in self.names:
            symbol = p.unit.linked.get(word.text)
            if symbol is None:
                continue
            if word.usage & (usage.DECLARED | usage.LINKED_INSIDE):
                if not is_dormant(symbol, p.options.common):
                    return False
            elif word.usage & usage.USES_STATIC and symbol.kind == nodes.FUNCTION_NAME:
                if symbol.definition is None:  # it may be "used but never defined"
                    return False
        return True

    def _statics_used(self) -> vec[Word]:
        words = vec[Word]()
        for word in self.names:
            if word.usage & usage.USES_STATIC and not self.p.unit.linked[word.text].is_inline:
                words = append(words, word)
        return words

    def _keep(self, piece: Piece, check: Check) -> None:
        if not check.is_whole:
            for other in piece.checks:
                assert isinstance(other, Check)
                if hold(other.facts, other.head_facts, self.states):
                    return
        piece.checks.insert(0, check)
        del piece.checks[_MOST_CHECKS:]
        self.memory.keep(_CHECK_BYTES + 12 * (len(check.facts) + len(check.effects)))


def _typedef_bit(word: Word) -> i64:
    binding = binding_to_hide(word)
    return _IS_TYPEDEF if binding is not None and binding.symbol.kind == nodes.TYPEDEF else 0


def _consulted(word: Word) -> i64:
    """The mask of what the parser has seen of its state."""
    marks = word.usage
    mask: i64 = _IS_TYPEDEF if marks & usage.TESTED else 0
    if marks & (usage.LOOKED_UP | usage.DECLARED | usage.LINKED_INSIDE):
        mask = _ORDINARY
    if marks & usage.TAG_SOUGHT:
        mask |= _KINDS
    elif marks & usage.TAG_NAMED:
        mask |= _KINDS & ~_kind_of_tag(word)
    return mask | _TAG_MEANING if marks & usage.TAG_DEFINED else mask
