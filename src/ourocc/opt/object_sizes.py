"""Answers `__builtin_object_size`: how many bytes lie from a pointer to the end of its object.

A question about a struct's member needs the MEMBER marks that lowering leaves on pointers. They
hinder other passes, so such questions are answered early if they can be, and the marks dropped.
So are those that a COUNTED mark answers at run time. The rest wait until
nothing more will be inlined.
"""

from typing import Final, final

from ourocc.ir import ops
from ourocc.ir.addresses import size_of_object
from ourocc.ir.calls import callee_of, library_name
from ourocc.ir.cfg import order_blocks
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.symbols import COMMON, RESULT, WEAK
from ourocc.ir.values import Function, Value, resolve
from ourocc.opt.context import Context

_UNKNOWN: Final = -1
_FAR: Final = 1 << 64
_VISITS_BEFORE_WIDENING: Final = 4
_RETURN_THEIR_DESTINATION: Final = "memcpy memmove memset strcat strcpy strncat strncpy"


def answer_member_sizes(function: Function, context: Context) -> bool:
    function.has_member_marks = False
    answered = _Answers(function, True).run()
    return _Unmarking(function).run() or answered


def answer_object_sizes(function: Function, context: Context) -> bool:
    return _Answers(function, False).run()


@final
class _Unmarking(Rewriter):
    def concerns(self, value: Value) -> bool:
        return value.op == ops.MEMBER or value.op == ops.COUNTED

    def rewrite(self, value: Value) -> Value | None:
        return value.args[0]


@final
class _Answers(Rewriter):
    """A dynamic answer is computed beside the pointer: each value that the pointer derives from
    gets its object's size and its own offset into that. The keys say whether members count.
    """

    def __init__(self, function: Function, is_early: bool) -> None:
        super().__init__(function)
        self.is_early = is_early
        self.followed: set[tuple[Value, bool]] = set()
        self.extents: dict[tuple[Value, bool], tuple[Value, Value]] = {}

    def run(self) -> bool:
        questions = [v for block in self.function.blocks for v in block.body if self.is_asked(v)]
        if not questions:
            return False
        for question in questions:
            if question.number & ops.SIZE_AT_RUN_TIME:
                self.follow(question.args[0], self.is_early)
        order_blocks(self.function)
        phis = [key for key in self.in_order() if key in self.followed]
        for phi, in_member in phis:
            size, offset = [self.function.new_phi(phi.home, phi.type, []) for _ in range(2)]
            self.extents[phi, in_member] = size, offset
        arguments = [phi.args.copy() for phi, _ in phis]
        super().run()
        for (phi, in_member), pointers in zip(phis, arguments, strict=True):
            size, offset = self.extents[phi, in_member]
            size.args = [resolve(self.extent(each, in_member)[0]) for each in pointers]
            offset.args = [resolve(self.extent(each, in_member)[1]) for each in pointers]
        return True

    def in_order(self) -> list[tuple[Value, bool]]:
        blocks = self.function.blocks if self.followed else []
        return [(phi, kind) for block in blocks for phi in block.phis for kind in (False, True)]

    def is_asked(self, value: Value) -> bool:
        if value.op != ops.OBJECT_SIZE or not self.is_early or value.number & ops.SIZE_OF_MEMBER:
            return value.op == ops.OBJECT_SIZE
        pointer = value.args[0]
        while pointer.op == ops.OFFSET:
            pointer = pointer.args[0]
        return pointer.op == ops.COUNTED and value.number & ops.SIZE_AT_RUN_TIME != 0

    def concerns(self, value: Value) -> bool:
        if self.followed and ((value, False) in self.followed or (value, True) in self.followed):
            return True
        return self.is_asked(value)

    def rewrite(self, value: Value) -> Value | None:
        if value.op != ops.OBJECT_SIZE:
            for in_member in (False, True):
                if (value, in_member) in self.followed:
                    self.extents[value, in_member] = self.compute_extent(value, in_member)
            return value
        pointer, wants_least = value.args[0], value.number & ops.SIZE_AT_LEAST != 0
        if wants_least and value.number & ops.SIZE_OF_MEMBER and not self.is_early:
            return self.word(0)  # it may lie in a member whose mark is gone
        if value.number & ops.SIZE_AT_RUN_TIME and (pointer, self.is_early) in self.followed:
            return self.remainder(pointer, self.is_early)
        left = self.bytes_left(pointer, self.is_early, wants_least)
        if left == _UNKNOWN and self.is_early:
            return value
        return self.word(max(left, 0) if wants_least else left)

    def word(self, number: int) -> Value:
        return self.build.constant(self.build.pointer, number)

    def size_factors(self, origin: Value) -> list[Value] | None:
        """Numbers whose product is the size of the object that begins at `origin`."""
        if origin.op == ops.ALLOCA:
            return origin.args
        if origin.op == ops.COUNTED:
            return origin.args[1:]
        callee = callee_of(origin) if origin.op == ops.CALL else None
        if callee is not None and callee.object_sizes and RESULT in callee.object_sizes:
            return self.chosen(origin.args[1:], callee.object_sizes[RESULT])
        declared = self.function.symbol.object_sizes
        # A function that may yet be inlined can learn the real size from its caller.
        if origin.op == ops.PARAM and not self.is_early and declared and origin.number in declared:
            return self.chosen(self.function.parameters, declared[origin.number])
        if origin.op == ops.GLOBAL and (origin.symbol.linkage == WEAK or origin.symbol.has(COMMON)):
            return None
        return [self.word(size_of_object(origin))] if size_of_object(origin) else None

    def chosen(self, arguments: list[Value], size: tuple[list[int], int]) -> list[Value] | None:
        indices, unit = size
        if not all([i < len(arguments) and arguments[i].type.is_integer for i in indices]):
            return None
        return [self.word(unit), *[arguments[index] for index in indices]]

    # Constant answers

    def bytes_left(self, pointer: Value, in_member: bool, wants_least: bool) -> int:
        """Walks back to each object, with the least and the most that is added on the way."""
        answers: list[int] = []
        seen: dict[Value, tuple[int, int, int]] = {}
        pending = [(pointer, 0, 0)]
        while pending:
            value, low, high = pending.pop()
            if value.op == ops.OFFSET:
                distance = value.args[1]
                if distance.op == ops.CONST:
                    pending.append((value.args[0], low + distance.number, high + distance.number))
                else:
                    pending.append((value.args[0], -_FAR, _FAR))
                continue
            sources = _sources_of(value, in_member)
            if len(sources) > 1:
                if wants_least and low < 0:
                    return 0
                least, most, visits = seen.get(value, (low, high, 0))
                if visits and least <= low and high <= most:
                    continue
                if visits >= _VISITS_BEFORE_WIDENING:
                    low, high = -2 * _FAR if low < least else low, 2 * _FAR if high > most else high
                low, high = max(min(low, least), -_FAR), min(max(high, most), _FAR)
                if visits and (low, high) == (least, most):
                    continue
                seen[value] = low, high, visits + 1
            pending += [(source, low, high) for source in sources]
            if not sources:
                size = self.constant_size(value, wants_least)
                answers.append(_left(size, low, high, wants_least))
        if not answers or _UNKNOWN in answers:
            return _UNKNOWN
        return min(answers) if wants_least else max(answers)

    def constant_size(self, origin: Value, wants_least: bool) -> int:
        if origin.op == ops.MEMBER:
            if origin.number < 0:
                return self.bytes_left(origin.args[0], False, wants_least)
            room = self.bytes_left(origin.args[0], False, False)
            return origin.number if room == _UNKNOWN else min(origin.number, room)
        factors = self.size_factors(origin)
        if factors is None or not all([f.op == ops.CONST and f.number >= 0 for f in factors]):
            return _UNKNOWN
        size = 1
        for factor in factors:
            size *= factor.number
        return size if size <= origin.type.largest else _UNKNOWN

    # Answers at run time

    def follow(self, pointer: Value, in_member: bool) -> None:
        """Note the values that `pointer` derives from, if every one of its objects has a size."""
        found: set[tuple[Value, bool]] = set()
        marks: list[Value] = []
        pending = [(pointer, in_member)]
        while pending:
            key = pending.pop()
            if key in found or key in self.followed:
                continue
            found.add(key)
            value, in_member = key
            sources = _sources_of(value, in_member)
            pending += [(source, in_member) for source in sources]
            if value.op == ops.MEMBER and in_member:
                if value.number < 0:
                    pending.append((value.args[0], False))
                marks.append(value)
            elif not sources and self.size_factors(value) is None:
                return
        self.followed |= found
        for mark in marks:
            self.follow(mark.args[0], False)

    def extent(self, pointer: Value, in_member: bool) -> tuple[Value, Value]:
        if pointer.has(ops.LEAF) or pointer.op == ops.PARAM:
            return self.extent_on_entry(pointer)
        return self.extents[pointer, in_member]

    def extent_on_entry(self, origin: Value) -> tuple[Value, Value]:
        if (origin, False) not in self.extents:
            build, entry = self.build, self.function.entry
            block, body = build.block, entry.body
            entry.body = []
            build.enter(entry)
            self.extents[origin, False] = self.compute_extent(origin, False)
            entry.body += body
            build.enter(block)
        return self.extents[origin, False]

    def compute_extent(self, value: Value, in_member: bool) -> tuple[Value, Value]:
        build, args = self.build, value.args
        if value.op == ops.MEMBER and in_member:
            size = self.word(value.number)
            if (args[0], False) in self.followed:
                room = self.remainder(args[0], False)
                size = build.select(build.test(ops.ULT, room, size), room, size)
            return size, self.word(0)
        if value.op == ops.SELECT:
            first, second = self.extent(args[1], in_member), self.extent(args[2], in_member)
            size = build.select(args[0], first[0], second[0])
            return size, build.select(args[0], first[1], second[1])
        sources = _sources_of(value, in_member)
        if sources:
            size, offset = self.extent(sources[0], in_member)
            return size, build.binary(
                ops.ADD, offset, args[1]
            ) if value.op == ops.OFFSET else offset
        size = self.word(1)
        for factor in self.size_factors(value) or []:
            size = build.binary(ops.MUL, size, build.resize(factor, size.type, False))
        return size, self.word(0)

    def remainder(self, pointer: Value, in_member: bool) -> Value:
        build = self.build
        size, offset = self.extent(pointer, in_member)
        is_inside = build.test(ops.ULE, offset, size)
        return build.select(is_inside, build.binary(ops.SUB, size, offset), self.word(0))


def _sources_of(value: Value, in_member: bool) -> list[Value]:
    """The pointers whose object this one shares; none if its object begins here."""
    op = value.op
    if op == ops.PHI:
        return value.args
    if op == ops.SELECT:
        return value.args[1:]
    if op == ops.OFFSET or op == ops.MATERIALIZE or (op == ops.MEMBER and not in_member):
        return value.args[:1]
    name = library_name(value).removeprefix("__").removesuffix("_chk") if op == ops.CALL else ""
    return value.args[1:2] if name in _RETURN_THEIR_DESTINATION.split() else []


def _left(size: int, low: int, high: int, wants_least: bool) -> int:
    """Of an object of `size` bytes, from an offset between `low` and `high`."""
    if size == _UNKNOWN:
        return _UNKNOWN
    if wants_least:
        return max(size - high, 0) if low >= 0 else 0
    return max(size - max(low, 0), 0) if high >= 0 else 0
