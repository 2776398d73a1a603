"""Scalar replacement of aggregates: a slot that is only reached at constant offsets becomes values.

    store $s+4, x; y = load $s+4    ->    y = x

The slot is cut wherever any access begins or ends, and copies carry those cuts from one slot to
another. Each access is then a run of whole pieces, which shifts put together or take apart.

Pieces start as zero, not undefined. Padding, and a bit-field's neighbours, are copied without ever
being written, and an undefined value may look different to each of its users: a byte that was
stored would then differ from the one that is loaded back.

A slot that a `longjmp` may come back to read stays in memory, where it has its latest value.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.analysis.alias import size_of
from ourocc.analysis.second_returns import revived_slots
from ourocc.ir import ops
from ourocc.ir.addresses import split_address
from ourocc.ir.details import Access
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.ssa import Variable, Variables
from ourocc.ir.types import Type, integer_of_size
from ourocc.ir.values import Function, Value, datum_of
from ourocc.opt.context import Context
from ourocc.opt.split_bindings import SplitBindings

_LARGEST_SLOT: Final = 512
_LARGEST_COPY: Final = 128
_WIDEST_PIECE: Final = 8  # unless every access to it has one wider type


@final
class _Layout:
    def __init__(self, size: int) -> None:
        self.size = size
        self.is_splittable = size <= _LARGEST_SLOT
        self.cuts: set[int] = {0, size}
        self.types: dict[int, Type] = {}  # of the accesses that begin at each offset
        self.pieces: dict[int, Variable] = {}

    def note(self, start: int, size: int, type: Type | None) -> None:
        if start < 0 or start + size > self.size:
            self.is_splittable = False
        self.cuts.add(start)
        self.cuts.add(start + size)
        if type is not None:
            known = self.types.setdefault(start, type)
            if known.bits != type.bits and (_must_stay_whole(known) or _must_stay_whole(type)):
                self.is_splittable = False

    def spans(self, start: int, end: int) -> list[tuple[int, Type]]:
        """The offset and type of each piece between two cuts."""
        spans: list[tuple[int, Type]] = []
        for cut in sorted([cut for cut in self.cuts if start < cut <= end]):
            while start < cut:
                type = self.types.get(start)
                if type is None or type.size != cut - start:
                    type = integer_of_size(1 << min(cut - start, _WIDEST_PIECE).bit_length() - 1)
                spans.append((start, type))
                start += type.size
        return spans

    def keeps_wide_types_whole(self) -> bool:
        wide = [(start, type) for start, type in self.types.items() if _must_stay_whole(type)]
        return all([self.spans(start, start + type.size)[0][1] is type for start, type in wide])


def _must_stay_whole(type: Type) -> bool:
    """No integer has its size, to be taken apart by shifts."""
    is_odd = type.size > _WIDEST_PIECE or type.size & (type.size - 1) != 0
    return is_odd and not type.is_integer


def split_aggregates(function: Function, context: Context) -> bool:
    """Returns whether any slot was split."""
    if not function.slots:
        return False
    splitter = _Splitter(function)
    if function.returns_twice:
        for address in revived_slots(function):
            splitter.layouts[address.slot.index].is_splittable = False
    splitter.choose_pieces()
    if not any([layout.is_splittable for layout in splitter.layouts]):
        return False
    if function.points:
        splitter.bindings = SplitBindings(function)
        for address in function.slots:
            splitter.bindings.watch(address, splitter.layouts[address.slot.index].pieces)
    if not splitter.run():
        return False
    if splitter.bindings is not None:
        splitter.bindings.finish()
    splitter.variables.finish()
    return True


@final
class _Splitter(Rewriter):
    def __init__(self, function: Function) -> None:
        super().__init__(function)
        self.variables = Variables(function)
        self.layouts: list[_Layout] = []
        self.copies: list[Value] = []
        self.bindings: SplitBindings | None = None
        for address in function.slots:
            address.slot.index = len(self.layouts)
            self.layouts.append(_Layout(address.slot.size))
            self.layouts[-1].is_splittable &= (
                address.slot.incoming_offset < 0 and not address.slot.is_kept
            )

    def layout_at(self, pointer: Value) -> _Layout | None:
        """Of the slot that this is a constant offset into, if it may yet be split."""
        if pointer.op == ops.OFFSET and pointer.args[1].op == ops.CONST:
            pointer = pointer.args[0]
        if pointer.op != ops.SLOT:
            return None
        layout = self.layouts[pointer.slot.index]
        return layout if layout.is_splittable else None

    # Choosing the pieces

    def choose_pieces(self) -> None:
        for block in self.function.blocks:
            for value in block.phis:
                self.inspect(value)
            for value in block.body:
                self.inspect(value)
            self.inspect(block.terminator)
        while self.share_wide_types():
            pass
        while self.share_cuts():
            pass
        for layout in self.layouts:
            if layout.is_splittable and layout.keeps_wide_types_whole():
                for start, type in layout.spans(0, layout.size):
                    piece = layout.pieces[start] = self.variables.new(type)
                    piece.initial = self.build.constant(type, 0)
            else:
                layout.is_splittable = False

    def inspect(self, user: Value) -> None:
        op = user.op
        position: i64 = 0
        for argument in user.args:
            layout = self.layout_at(argument) if argument.op in (ops.SLOT, ops.OFFSET) else None
            if layout is not None:
                is_address = user.has(ops.TRANSFER) and (position == 0 or op == ops.COPY)
                if is_address and user.access.is_plain:
                    self.note_access(user, layout, split_address(argument)[1])
                elif argument.op != ops.SLOT or split_address(user)[0] is user:
                    layout.is_splittable = False
            position += 1

    def note_access(self, access: Value, layout: _Layout, start: int) -> None:
        if access.op == ops.LOAD or access.op == ops.STORE:
            type = datum_of(access).type
            layout.note(start + access.number, type.size, type)
            return
        layout.note(start, access.number, None)
        is_varying = access.op == ops.FILL and access.args[1].op != ops.CONST
        if access.number > _LARGEST_COPY or is_varying:
            layout.is_splittable = False
        if access.op == ops.COPY:
            self.copies.append(access)

    def share_wide_types(self) -> bool:
        """Comes first, or a slot that is only copied would cut its neighbours' vectors up."""
        changed = False
        for copy in self.copies:
            for side in range(2):
                source, to = self.layout_at(copy.args[side]), self.layout_at(copy.args[1 - side])
                if source is not None and to is not None and source is not to:
                    start = split_address(copy.args[side])[1]
                    shift = split_address(copy.args[1 - side])[1] - start
                    for offset, type in source.types.items():
                        is_copied = start <= offset <= start + copy.number - type.size
                        if (
                            type.size > _WIDEST_PIECE
                            and is_copied
                            and offset + shift not in to.types
                        ):
                            to.note(offset + shift, type.size, type)
                            changed = True
        return changed

    def share_cuts(self) -> bool:
        """Make the two sides of each copy agree. Returns whether that changed anything."""
        changed = False
        for copy in self.copies:
            for side in range(2):
                source, to = self.layout_at(copy.args[side]), self.layout_at(copy.args[1 - side])
                if source is not None and to is not None:
                    start = split_address(copy.args[side])[1]
                    shift = split_address(copy.args[1 - side])[1] - start
                    count = len(to.cuts)
                    for offset, type in source.spans(start, start + copy.number):
                        is_seen = source.types.get(offset) is type
                        to.note(offset + shift, type.size, type if is_seen else None)
                    changed = changed or len(to.cuts) > count
        return changed

    # Rewriting the accesses

    def concerns(self, value: Value) -> bool:
        op = value.op
        if not value.has(ops.TRANSFER):
            return False
        if op == ops.COPY and self.layout_at(value.args[1]) is not None:
            return True
        return self.layout_at(value.args[0]) is not None

    def rewrite(self, value: Value) -> Value | None:
        op, args, access = value.op, value.args, value.access
        if op == ops.LOAD:
            return self.read(args[0], value.number, value.type, access)
        if op == ops.STORE:
            self.write(args[0], value.number, args[1], access)
            return None
        side = 0 if self.layout_at(args[0]) is not None else 1
        layout, start = self.layout_at(args[side]), split_address(args[side])[1]
        assert layout is not None
        # Pieces are less aligned than the whole; and all are read before any is written.
        access = Access(1, access.alias_class, access.record, access.member)
        contents: list[tuple[int, Value]] = []
        for offset, type in layout.spans(start, start + size_of(value)):
            if op == ops.COPY:
                contents.append((offset - start, self.read(args[1], offset - start, type, access)))
            else:
                contents.append((offset - start, self.build.repeated_byte(args[1], type)))
        for offset, content in contents:
            self.write(args[0], offset, content, access)
        return None

    def read(self, pointer: Value, displacement: int, type: Type, access: Access) -> Value:
        build = self.build
        layout = self.layout_at(pointer)
        if layout is None:
            return build.load(type, pointer, displacement, access)
        start = split_address(pointer)[1] + displacement
        piece = layout.pieces[start]
        if piece.type.size == type.size:
            return build.convert(ops.BITCAST, self.variables.read(piece, build.block), type)
        bits = build.constant(integer_of_size(type.size), 0)
        offset = 0
        while offset < type.size:
            piece = layout.pieces[start + offset]
            part = self.as_integer(self.variables.read(piece, build.block))
            part = build.with_constant(ops.SHL, build.resize(part, bits.type, False), 8 * offset)
            bits = build.binary(ops.OR, bits, part)
            offset += piece.type.size
        return build.convert(ops.BITCAST, bits, type)

    def write(self, pointer: Value, displacement: int, value: Value, access: Access) -> None:
        build = self.build
        layout = self.layout_at(pointer)
        if layout is None:
            build.store(pointer, displacement, value, access)
            return
        start = split_address(pointer)[1] + displacement
        offset = 0
        while offset < value.type.size:
            piece = layout.pieces[start + offset]
            part = value
            if piece.type.size != value.type.size:
                part = build.with_constant(ops.LSHR, self.as_integer(value), 8 * offset)
                part = build.resize(part, integer_of_size(piece.type.size), False)
            part = build.convert(ops.BITCAST, part, piece.type)
            self.variables.write(piece, build.block, part)
            if piece.local is not None and self.bindings is not None:
                self.bindings.note_write(build.block, build.position, piece.local, part)
            offset += piece.type.size

    def as_integer(self, value: Value) -> Value:
        return self.build.convert(ops.BITCAST, value, integer_of_size(value.type.size))
