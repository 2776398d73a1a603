"""Takes calls, parameters and results apart into the pieces that the ABI passes.

A target only classifies. One classification serves the caller, the callee and `va_arg`.
"""

from typing import final

from mypy_extensions import i64

from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.cfg import apply_replacements
from ourocc.ir.details import SIGN_EXTENDED, Access, CallSite, Place, Placement, Shape, Signature
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.symbols import HAS_MUST_TAIL, MUST_TAIL
from ourocc.ir.types import I32, VOID, Type, integer_of_size
from ourocc.ir.values import Block, Function, Value


@final
class Classification:
    def __init__(self) -> None:
        self.placement = Placement()
        self.parameters: list[list[Place]] = []  # the pieces of each, then of a static chain
        # If the result is returned in memory, where its address is passed. `results` then
        # holds the place where the address comes back, if it does.
        self.result_address: Place | None = None
        self.preserved: list[Place] = []  # what the callee keeps beyond the target's usual set


class Abi:
    def __init__(self) -> None:
        self.has_references = False  # whether any aggregate is passed as the address of a copy
        self._calls: dict[Signature, Classification] = {}

    def classify_call(self, signature: Signature) -> Classification:
        """With every piece listed in `placement.arguments`. Calls share it, so none may edit it."""
        classified = self._calls.get(signature)
        if classified is None:
            classified = self._calls[signature] = self.classify(signature)
            if classified.result_address is not None:
                classified.placement.arguments.append(classified.result_address)
            for places in classified.parameters:
                classified.placement.arguments += places
        return classified

    def is_passed_by_reference(self, shape: Shape) -> bool:
        return False

    def classify(self, signature: Signature) -> Classification:
        raise NotImplementedError

    def start_variadic(self, build: Builder, named: Classification) -> list[Value]:
        """On entry, save the registers that `va_arg` may want. Returns what `va_start` needs."""
        raise NotImplementedError

    def va_start(self, build: Builder, va_list: Value, saved: list[Value]) -> None:
        raise NotImplementedError

    def va_arg(self, build: Builder, va_list: Value, shape: Shape) -> Value:
        raise NotImplementedError


def receive(function: Function, place: Place) -> Value:
    """A new parameter that arrives in a register."""
    assert function.placement is not None
    function.placement.arguments.append(place)
    return function.add_parameter(place.type)


def incoming_slot(function: Function, offset: i64, size: int) -> Value:
    address = function.new_slot(size, function.module.pointer.size)
    address.slot.incoming_offset = offset
    return address


@final
class AbiLowering(Rewriter):
    def __init__(self, function: Function, abi: Abi) -> None:
        super().__init__(function)
        self.abi = abi
        self.own = abi.classify(function.signature)
        self.result_address: Value | None = None
        self.saved_for_va_start: list[Value] = []
        self.preserved: list[Value] = []  # received as parameters, and returned as results
        self.took_aggregates_apart = False
        self.tail_calls: set[Value] = set()  # whose results are returned in the pieces that come
        # A `musttail` call puts its arguments where ours were. No pass knows that those slots
        # overlap, so ours are read at once, and every access to them is volatile.
        self.reuses_arguments = function.symbol.has(HAS_MUST_TAIL)
        self.references: dict[int, Value] = {}  # our caller's copies, by parameter

    def lower_entry_and_exits(self) -> None:
        """Comes first. `run` then lowers the calls that there are so far."""
        function = self.function
        entry = function.entry
        count = len(entry.body)
        self.build.position = function.symbol.position
        self.receive_parameters()
        entry.body = entry.body[count:] + entry.body[:count]
        for block in function.blocks:
            if block.terminator.op == ops.RETURN:
                self.lower_return(block)
        apply_replacements(function)
        if self.abi.has_references:
            _ArgumentCopies(function, self.abi).run()

    def concerns(self, value: Value) -> bool:
        if value.op == ops.CALL:
            return value.site.placement is None
        return value.op == ops.VA_START or value.op == ops.VA_ARG

    def rewrite(self, value: Value) -> Value | None:
        if value.op == ops.CALL:
            return self.lower_call(value)
        if value.op == ops.VA_ARG:
            return self.abi.va_arg(self.build, value.args[0], value.shape)
        self.abi.va_start(self.build, value.args[0], self.saved_for_va_start)
        return None

    # The callee's side

    def receive_parameters(self) -> None:
        function = self.function
        declared = function.parameters
        function.parameters = []
        function.placement = Placement()
        function.placement.results = self.own.placement.results + self.own.preserved
        function.placement.popped_size = self.own.placement.popped_size
        if self.own.result_address is not None:
            self.result_address = self.receive_piece(self.own.result_address)
        shapes = function.signature.parameters
        for index, parameter in enumerate(declared):
            places = self.own.parameters[index]
            if index < len(shapes) and shapes[index].is_aggregate:
                parameter.replacement = self.receive_aggregate(shapes[index], places)
                if places and places[0].is_reference:
                    self.references[index] = parameter.replacement
            else:
                pieces = [self.receive_piece(place) for place in places]
                parameter.replacement = self.join(parameter.type, places, pieces)
        self.preserved = [receive(function, place) for place in self.own.preserved]
        if function.signature.is_variadic and _starts_variadic(function):
            self.saved_for_va_start = self.abi.start_variadic(self.build, self.own)

    def receive_piece(self, place: Place) -> Value:
        if place.register >= 0:
            return receive(self.function, place)
        slot = incoming_slot(self.function, place.stack_offset, place.type.size)
        access = Access(min(place.type.size, 8), volatile=self.reuses_arguments)
        return self.build.load(place.type, slot, 0, access)

    def receive_aggregate(self, shape: Shape, places: list[Place]) -> Value:
        if places and places[0].copied_size:
            incoming = incoming_slot(self.function, places[0].stack_offset, shape.size)
            if not self.reuses_arguments:
                return incoming
            copy = self.function.new_slot(shape.size, shape.alignment)
            self.build.copy(copy, incoming, shape.size, Access(1, volatile=True))
            return copy
        if places and places[0].is_reference:
            return self.receive_piece(places[0])
        address = self.function.new_slot(shape.size, shape.alignment)
        for place in places:
            self.store_piece(address, shape, place, self.receive_piece(place))
        return address

    def lower_return(self, block: Block) -> None:
        build = self.build
        build.enter(block)
        terminator = block.terminator
        build.position = terminator.position
        shape = self.function.signature.result
        places = self.own.placement.results
        if self.passes_result_on(block):
            self.tail_calls.add(block.body[-1])
            terminator.args = []
        elif self.result_address is not None:
            self.took_aggregates_apart = True
            if terminator.args and shape.is_aggregate:
                build.copy(self.result_address, terminator.args[0], shape.size, _access(shape, 0))
            elif terminator.args:
                build.store(self.result_address, 0, terminator.args[0], _access(shape, 0))
            terminator.args = [self.result_address for _ in places]
        elif terminator.args:
            terminator.args = [self.piece(terminator.args[0], shape, place) for place in places]
        else:
            terminator.args = [build.undefined(place.type) for place in places]
        terminator.args += self.preserved

    def passes_result_on(self, block: Block) -> bool:
        """Whether it returns what a `musttail` call gives, which is where our caller wants it."""
        call = block.body[-1] if block.body else block.terminator
        if call.op != ops.CALL or not call.site.traits & MUST_TAIL or self.preserved:
            return False
        theirs, ours = call.site.signature, self.function.signature
        if theirs.convention != ours.convention or theirs.result.extension != ours.result.extension:
            return False
        return block.terminator.args == [call.args[1] if theirs.result.is_aggregate else call]

    # The caller's side

    def lower_call(self, call: Value) -> Value | None:
        build = self.build
        signature = call.site.signature
        classified = self.abi.classify_call(signature)
        placement = classified.placement
        result = signature.result
        first = 2 if result.is_aggregate else 1
        args = [call.args[0]]
        reuses = self.may_reuse_arguments(call, classified)
        handed_on: list[int] = []
        is_tail = call in self.tail_calls
        if is_tail and self.result_address is not None:
            args.append(self.result_address)
        elif classified.result_address is not None:
            args.append(call.args[1] if result.is_aggregate else self.function.new_slot(16, 16))
        for index, places in enumerate(classified.parameters):
            argument = call.args[first + index]
            is_chain = index == len(signature.parameters)
            for place in places:
                if place.is_reference and reuses:
                    handed_on.append(index)
                    args.append(self.references[index])
                elif place.is_reference and not self.abi.has_references:  # another convention's
                    args.append(_copy_of(build, argument, signature.parameters[index], call))
                elif is_chain or place.copied_size or place.is_reference:
                    args.append(argument)
                else:
                    args.append(self.piece(argument, signature.parameters[index], place))
        for index in handed_on:  # only now, since other arguments may have been parts of these
            shape, copy = signature.parameters[index], call.args[first + index]
            build.copy(self.references[index], copy, shape.size, _access(shape, 0))
        site = CallSite(signature, call.site.scope, call.site.traits)
        site.placement = self.pass_in_our_place(placement, args) if reuses else placement
        site.writes_result = classified.result_address is not None
        lowered = build.emit(ops.CALL, VOID, args, 0, site)
        if is_tail:
            call.home.terminator.args = self.results_of(lowered, placement)
            return None if call.type is VOID else build.undefined(call.type)
        if classified.result_address is not None and not result.is_aggregate:
            return build.load(result.type, args[1], 0, _access(result, 0))
        if classified.result_address is not None or result.size == 0:
            return None
        places, pieces = placement.results, self.results_of(lowered, placement)
        if not result.is_aggregate:
            return self.join(result.type, places, pieces)
        for index, place in enumerate(places):
            self.store_piece(call.args[1], result, place, pieces[index])
        return None

    def may_reuse_arguments(self, call: Value, classified: Classification) -> bool:
        """Whether it must be a jump, and what it passes in memory fits where we got ours."""
        if not self.reuses_arguments or not call.site.traits & MUST_TAIL or self.preserved:
            return False
        theirs, ours = classified.placement, self.own.placement
        shapes, own_shapes = call.site.signature.parameters, self.function.signature.parameters
        for index, places in enumerate(classified.parameters):
            if places and places[0].is_reference:
                if index not in self.references or not self.abi.has_references:
                    return False
                shape, own = shapes[index], own_shapes[index]
                if shape.size > own.size or shape.alignment > own.alignment:
                    return False
        return (
            call.home.terminator.op == ops.RETURN
            and theirs.stack_size <= ours.stack_size
            and theirs.stack_alignment <= ours.stack_alignment
            and theirs.popped_size == ours.popped_size
        )

    def pass_in_our_place(self, placement: Placement, args: list[Value]) -> Placement:
        """Stores the stack's arguments and takes them out of `args`. Gives the places left."""
        rest, access = Placement(), Access(1, volatile=True)
        rest.results, rest.popped_size = placement.results, placement.popped_size
        rest.float_registers, rest.reuses_stack = (
            placement.float_registers,
            placement.stack_size > 0,
        )
        values = args[1:]
        del args[1:]
        for place, value in zip(placement.arguments, values, strict=True):
            size = place.copied_size or place.type.size
            if place.register >= 0:
                rest.arguments.append(Place(place.type, place.register))
                args.append(value)
                continue
            slot = incoming_slot(self.function, place.stack_offset, size)
            if place.copied_size:
                self.build.copy(slot, value, size, access)
            else:
                self.build.store(slot, 0, value, access)
        return rest

    def results_of(self, call: Value, placement: Placement) -> list[Value]:
        places = placement.results
        return [self.build.result(call, index, place.type) for index, place in enumerate(places)]

    # Pieces

    def piece(self, whole: Value, shape: Shape, place: Place) -> Value:
        build = self.build
        if shape.is_aggregate:
            return self.load_piece(whole, shape, place)
        if whole.type is place.type:
            return whole
        whole = build.convert(ops.BITCAST, whole, integer_of_size(whole.type.size))
        if place.member is not None:
            return self.widen(
                build.resize(whole, place.member, shape.extension == SIGN_EXTENDED), place
            )
        if place.offset:
            whole = build.with_constant(ops.LSHR, whole, 8 * place.offset)
        return build.resize(whole, place.type, shape.extension == SIGN_EXTENDED)

    def widen(self, member: Value, place: Place) -> Value:
        """Extend its sign; or in a floating-point register, make the whole a NaN."""
        build = self.build
        wide = build.resize(member, integer_of_size(place.type.size), True)
        if place.type.is_float:
            wide = build.with_constant(ops.OR, wide, ~member.type.mask)
        return build.convert(ops.BITCAST, wide, place.type)

    def low_bits(self, piece: Value, type: Type) -> Value:
        bits = self.build.convert(ops.BITCAST, piece, integer_of_size(piece.type.size))
        return self.build.resize(bits, type, False)

    def join(self, type: Type, places: list[Place], pieces: list[Value]) -> Value:
        build = self.build
        if pieces[0].type is type:
            return pieces[0]
        bits = integer_of_size(type.size)
        whole = self.low_bits(pieces[0], bits)
        for index in range(1, len(pieces)):
            part = build.resize(pieces[index], bits, False)
            part = build.with_constant(ops.SHL, part, 8 * places[index].offset)
            whole = build.binary(ops.OR, whole, part)
        return build.convert(ops.BITCAST, whole, type)

    def load_piece(self, address: Value, shape: Shape, place: Place) -> Value:
        """Never touches a byte past the aggregate, which may end a page."""
        build = self.build
        self.took_aggregates_apart = True
        if place.member is not None:
            member = build.load(place.member, address, place.offset, _access(shape, place.offset))
            return self.widen(member, place)
        if place.offset + place.type.size <= shape.size:
            return build.load(place.type, address, place.offset, _access(shape, place.offset))
        wide = integer_of_size(place.type.size)
        bits = build.constant(wide, 0)
        for offset, type in _spans(shape.size - place.offset):
            at = place.offset + offset
            part = build.load(type, address, at, _access(shape, at))
            part = build.with_constant(ops.SHL, build.resize(part, wide, False), 8 * offset)
            bits = build.binary(ops.OR, bits, part)
        return build.convert(ops.BITCAST, bits, place.type)

    def store_piece(self, address: Value, shape: Shape, place: Place, piece: Value) -> None:
        build = self.build
        self.took_aggregates_apart = True
        if place.member is not None:
            piece = self.low_bits(piece, place.member)
        if place.offset + piece.type.size <= shape.size:
            build.store(address, place.offset, piece, _access(shape, place.offset))
            return
        bits = build.convert(ops.BITCAST, piece, integer_of_size(place.type.size))
        for offset, type in _spans(shape.size - place.offset):
            part = build.resize(build.with_constant(ops.LSHR, bits, 8 * offset), type, False)
            build.store(address, place.offset + offset, part, _access(shape, place.offset + offset))


@final
class _ArgumentCopies(Rewriter):
    """Gives each aggregate that is passed by reference a copy, which the callee may change."""

    def __init__(self, function: Function, abi: Abi) -> None:
        super().__init__(function)
        self.abi = abi

    def concerns(self, value: Value) -> bool:
        if value.op == ops.CALL:
            for shape in value.site.signature.parameters:
                if shape.is_aggregate:
                    return True
        return False

    def rewrite(self, value: Value) -> Value | None:
        signature = value.site.signature
        first = 2 if signature.result.is_aggregate else 1
        for index, shape in enumerate(signature.parameters):
            if shape.is_aggregate and self.abi.is_passed_by_reference(shape):
                argument = value.args[first + index]
                value.args[first + index] = _copy_of(self.build, argument, shape, value)
        return value


def _copy_of(build: Builder, aggregate: Value, shape: Shape, call: Value) -> Value:
    copy = build.function.new_slot(shape.size, shape.alignment, call.site.scope)
    build.copy(copy, aggregate, shape.size, _access(shape, 0))
    return copy


def _access(shape: Shape, offset: i64) -> Access:
    aligned = shape.alignment | offset
    return Access(aligned & -aligned)


def _starts_variadic(function: Function) -> bool:
    return any([value.op == ops.VA_START for block in function.blocks for value in block.body])


def _spans(size: i64) -> list[tuple[i64, Type]]:
    """Offsets and integer types that cover fewer than 16 bytes."""
    spans: list[tuple[i64, Type]] = []
    offset: i64 = 0
    for width in (8, 4, 2, 1):
        if size & width:
            spans.append((offset, integer_of_size(width)))
            offset += width
    return spans


def promoted(type: Type) -> Type:
    """Integers narrower than int are passed as int."""
    return I32 if type.is_integer and type.size < 4 else type
