"""Writes a tree of entries as .debug_info, with the sections that it refers to."""

from typing import Final, cast, final

from librt.strings import BytesWriter, write_i32_le
from mypy_extensions import i32, i64

from ourocc.asm.instructions import Label
from ourocc.asm.streamer import Streamer
from ourocc.base.host import digest
from ourocc.dwarf import constants as dw
from ourocc.dwarf.leb128 import encoded, write_unsigned
from ourocc.ir.debug import Entry

_SIGNATURE_SIZE: Final = 8
_OFFSET_PAIR: Final = bytes([dw.RLE_OFFSET_PAIR])  # the same number in both sections
_BEFORE_VERSION_4: Final = {dw.FORM_EXPRLOC: dw.FORM_BLOCK, dw.FORM_SEC_OFFSET: dw.FORM_DATA4}


@final
class Relocated:
    """An attribute's value that holds a label: bytes, the label less `minus`, and more bytes."""

    def __init__(self, form: int, size: i64, label: Label, minus: Label | None = None) -> None:
        self.form = form
        self.before = b""
        self.size = size
        self.label = label
        self.minus = minus
        self.addend: i64 = 0
        self.modifier: i64 = 0
        self.after = b""


@final
class Location:
    """A DWARF expression. If it has an address, it begins by pushing that."""

    def __init__(self, expression: bytes, address: Label | None = None) -> None:
        self.expression = expression
        self.address = address

    def then(self, more: bytes) -> "Location":
        return Location(self.expression + more, self.address)

    def is_same(self, other: "Location | None") -> bool:
        return (
            other is not None
            and self.address is other.address
            and self.expression == other.expression
        )


@final
class Span:
    """Code from one label to another; and in a location list, where a variable is meanwhile."""

    def __init__(self, base: Label, start: Label, location: Location | None = None) -> None:
        self.base = base  # the start of the function
        self.start = start
        self.end = start
        self.location = location


@final
class AddressTable:
    """.debug_addr. A .dwo file has no relocations, so it names each address by an index here."""

    def __init__(self, streamer: Streamer) -> None:
        self.indices: dict[tuple[Label, int, int], int] = {}  # by label, addend and modifier
        self.base = streamer.temporary()

    def index(self, label: Label, addend: int = 0, modifier: int = 0) -> bytes:
        return encoded(self.indices.setdefault((label, addend, modifier), len(self.indices)), False)

    def write(self, streamer: Streamer, size: i64) -> None:
        streamer.section(".debug_addr", "", "progbits")
        length = 4 + int(size) * len(self.indices)
        streamer.data(length.to_bytes(4, "little") + bytes([5, 0, size, 0]))
        streamer.define(self.base)
        for label, addend, modifier in self.indices:
            streamer.address(size, label, addend, None, modifier)


@final
class Sections:
    """With `addresses`, they are those of a .dwo file."""

    def __init__(self, streamer: Streamer, address_size: i64, version: i64) -> None:
        self.addresses: AddressTable | None = None
        self.streamer = streamer
        self.address_size = address_size
        self.version = version
        self.range_lists: list[tuple[Label, list[Span]]] = []
        self.location_lists: list[tuple[Label, list[Span]]] = []
        self.abbreviations: dict[bytes, int] = {}
        self.pieces: list[bytes | Relocated | Entry] = []  # an entry stands for a reference to it
        self.size: i64 = 12 if version == 5 else 11  # so far, the header

    def split_off(self) -> "Sections":
        """This unit becomes the skeleton of the one that is returned."""
        rest = Sections(self.streamer, self.address_size, self.version)
        rest.addresses = AddressTable(self.streamer)
        self.size = rest.size = self.size + _SIGNATURE_SIZE
        return rest

    def ranges(self, spans: list[Span]) -> Relocated:
        return self.listed(self.range_lists, spans, dw.FORM_RNGLISTX)

    def listed(
        self, lists: list[tuple[Label, list[Span]]], spans: list[Span], form: int
    ) -> Relocated:
        lists.append((self.streamer.temporary(), spans))
        reference = Relocated(dw.FORM_SEC_OFFSET, 4, lists[-1][0])
        if self.addresses is not None:
            reference.form, reference.before = form, encoded(len(lists) - 1, False)
        return reference

    def start_of(self, section: str) -> Label:
        label = self.streamer.temporary()
        if self.addresses is None:
            self.streamer.section(section, "", "progbits")
        else:
            self.streamer.section(section + ".dwo", "e", "progbits")
        self.streamer.define(label)
        return label

    def shared_string(self, text: str) -> Relocated:
        """Tools that rewrite a unit's paths need them to be kept apart."""
        label = self.streamer.temporary()
        self.streamer.section(".debug_str", "MS", "progbits", 1)
        self.streamer.define(label)
        self.streamer.data(text.encode("utf-8", "surrogateescape") + b"\0")
        return Relocated(dw.FORM_STRP, 4, label)

    def write_split(self, unit: Entry) -> bytes:
        """Returns the signature by which its skeleton knows it."""
        self.lay_out(unit)
        signature = digest([p for p in self.pieces if isinstance(p, bytes)], _SIGNATURE_SIZE)
        self.write_abbreviations()
        self.start_of(".debug_info")
        heading = bytes([self.version, 0, dw.UT_SPLIT_COMPILE, self.address_size, 0, 0, 0, 0])
        self.streamer.data(int(self.size - 4).to_bytes(4, "little") + heading + signature)
        self.write_pieces()
        self.streamer.after_layout(self.write_both_lists)
        return signature

    def write_abbreviations(self) -> Label:
        start = self.start_of(".debug_abbrev")
        for shape, code in self.abbreviations.items():
            self.streamer.data(encoded(code, False) + shape + b"\0\0")
        self.streamer.data(b"\0")
        return start

    def write(self, unit: Entry, functions: list[Span], signature: bytes = b"") -> None:
        streamer = self.streamer
        unit.add(dw.AT_STMT_LIST, Relocated(dw.FORM_SEC_OFFSET, 4, self.start_of(".debug_line")))
        self.lay_out(unit)
        abbreviations = self.write_abbreviations()
        start = streamer.temporary()
        self.write_address_ranges(start, functions)
        streamer.section(".debug_info", "", "progbits")
        streamer.define(start)
        length = int(self.size - 4).to_bytes(4, "little")
        streamer.data(length + bytes([self.version, 0]))
        if self.version == 5:
            streamer.data(
                bytes([dw.UT_SKELETON if signature else dw.UT_COMPILE, self.address_size])
            )
            streamer.address(4, abbreviations)
            streamer.data(signature)
            self.write_pieces()
            streamer.after_layout(self.write_both_lists)
        else:
            streamer.address(4, abbreviations)
            streamer.data(bytes([self.address_size]))
            self.write_pieces()
            self.write_pairs(".debug_ranges", self.range_lists)
            self.write_pairs(".debug_loc", self.location_lists)

    def lay_out(self, entry: Entry) -> None:
        entry.offset = self.size
        shape = BytesWriter()
        write_unsigned(shape, entry.tag)
        shape.append(1 if entry.children else 0)
        code_place = len(self.pieces)
        self.pieces.append(b"")
        for attribute, value in entry.attributes:
            if self.version == 2 and attribute == dw.AT_DATA_MEMBER_LOCATION:
                value = bytes([dw.OP_PLUS_UCONST]) + encoded(cast(int, value), False)
            write_unsigned(shape, attribute)
            write_unsigned(shape, self.add_value(value))
        code = self.abbreviations.setdefault(shape.getvalue(), len(self.abbreviations) + 1)
        self.pieces[code_place] = code_bytes = encoded(code, False)
        self.size += len(code_bytes)
        for child in entry.children:
            self.lay_out(child)
        if entry.children:
            self.add_bytes(b"\0")

    def add_bytes(self, content: bytes) -> None:
        self.pieces.append(content)
        self.size += len(content)

    def add_value(self, value: object) -> int:
        """Returns its form."""
        if isinstance(value, bool):
            self.add_bytes(b"" if self.version >= 4 else b"\1")
            return dw.FORM_FLAG_PRESENT if self.version >= 4 else dw.FORM_FLAG
        if isinstance(value, int):
            self.add_bytes(encoded(value, value < 0))
            return dw.FORM_SDATA if value < 0 else dw.FORM_UDATA
        if isinstance(value, str):
            self.add_bytes(value.encode("utf-8", "surrogateescape") + b"\0")
            return dw.FORM_STRING
        if isinstance(value, Location):
            value = (
                value.expression if value.address is None else self.pushing(value, value.address)
            )
        if isinstance(value, bytes):
            self.add_bytes(encoded(len(value), False) + value)
            return self.form(dw.FORM_EXPRLOC)
        if isinstance(value, Relocated) and value.form == dw.FORM_REF_ADDR and self.version == 2:
            value.size = self.address_size
        if isinstance(value, Entry):
            self.pieces.append(value)
            self.size += 4
            return dw.FORM_REF4
        if isinstance(value, list):  # of spans; readers expect these lists in the entries' order
            value = self.listed(self.location_lists, value, dw.FORM_LOCLISTX)
        assert isinstance(value, Relocated)
        if self.addresses is not None and value.minus is None:
            return self.add_indexed(value, self.addresses)
        if value.form == dw.FORM_EXPRLOC:
            length = len(value.before) + value.size + len(value.after)
            self.add_bytes(encoded(length, False) + value.before)
        self.pieces.append(value)
        self.size += value.size
        self.add_bytes(value.after)
        return self.form(value.form)

    def add_indexed(self, value: Relocated, addresses: AddressTable) -> int:
        if value.form == dw.FORM_RNGLISTX or value.form == dw.FORM_LOCLISTX:
            self.add_bytes(value.before)
            return value.form
        index = addresses.index(value.label, value.addend, value.modifier)
        if value.form == dw.FORM_ADDR:
            self.add_bytes(index)
            return dw.FORM_ADDRX
        operation = dw.OP_GNU_CONST_INDEX if value.modifier else dw.OP_ADDRX
        return self.add_value(bytes([operation]) + index + value.after)

    def form(self, modern: int) -> int:
        return modern if self.version >= 4 else _BEFORE_VERSION_4.get(modern, modern)

    def pushing(self, location: Location, address: Label) -> Relocated:
        relocated = Relocated(dw.FORM_EXPRLOC, self.address_size, address)
        relocated.before, relocated.after = bytes([dw.OP_ADDR]), location.expression
        return relocated

    def write_pieces(self) -> None:
        run = BytesWriter()
        for piece in self.pieces:
            if isinstance(piece, bytes):
                run.write(piece)
            elif isinstance(piece, Entry):
                write_i32_le(run, i32(piece.offset))
            else:
                self.streamer.data(run.getvalue())
                run.truncate(0)
                self.streamer.address(
                    piece.size, piece.label, piece.addend, piece.minus, piece.modifier
                )
        self.streamer.data(run.getvalue())

    def write_both_lists(self) -> None:
        self.write_lists(".debug_rnglists", self.range_lists, dw.RLE_BASE_ADDRESS)
        self.write_lists(".debug_loclists", self.location_lists, dw.LLE_BASE_ADDRESS)
        if self.addresses is not None:
            self.addresses.write(self.streamer, self.address_size)

    def write_lists(self, name: str, lists: list[tuple[Label, list[Span]]], set_base: int) -> None:
        if not lists:
            return
        streamer = self.streamer
        start, end = self.start_of(name), streamer.temporary()
        streamer.address(4, end, -4, start)
        is_split, table = self.addresses is not None, streamer.temporary()
        count = len(lists) if is_split else 0
        streamer.data(bytes([self.version, 0, self.address_size, 0]) + count.to_bytes(4, "little"))
        streamer.define(table)
        for label, _ in lists[:count]:
            streamer.address(4, label, 0, table)
        for label, spans in lists:
            streamer.define(label)
            base: Label | None = None
            for span in spans:
                if is_split and streamer.can_measure_code():  # gdb 13 forgets a base there
                    streamer.data(bytes([dw.STARTX_LENGTH]))
                    self.write_address(span.start)
                    streamer.distance(span.end, span.start)
                elif streamer.can_measure_code():
                    if span.base is not base:
                        base = span.base
                        streamer.data(bytes([set_base]))
                        self.write_address(base)
                    streamer.data(_OFFSET_PAIR)
                    streamer.distance(span.start, span.base)
                    streamer.distance(span.end, span.base)
                else:  # in both sections, start_end follows base_address
                    streamer.data(bytes([dw.STARTX_ENDX if is_split else set_base + 1]))
                    self.write_address(span.start)
                    self.write_address(span.end)
                self.write_expression(span)
            streamer.data(bytes([dw.END_OF_LIST]))
        streamer.define(end)

    def write_address(self, label: Label) -> None:
        if self.addresses is None:
            self.streamer.address(self.address_size, label)
        else:
            self.streamer.data(self.addresses.index(label))

    def write_pairs(self, name: str, lists: list[tuple[Label, list[Span]]]) -> None:
        """The lists before DWARF 5. The unit's base is 0, so their addresses are whole."""
        streamer, size = self.streamer, self.address_size
        if lists:
            self.start_of(name)
        for label, spans in lists:
            streamer.define(label)
            for span in spans:
                streamer.address(size, span.start)
                streamer.address(size, span.end)
                self.write_expression(span)
            streamer.data(bytes(2 * size))

    def write_expression(self, span: Span) -> None:
        location, streamer = span.location, self.streamer
        if location is None:
            return
        if self.addresses is not None and location.address is not None:
            pushing = bytes([dw.OP_ADDRX]) + self.addresses.index(location.address)
            location = Location(pushing + location.expression)
        size = len(location.expression) + (0 if location.address is None else 1 + self.address_size)
        streamer.data(
            encoded(size, False) if self.version == 5 else int(size).to_bytes(2, "little")
        )
        if location.address is not None:
            streamer.data(bytes([dw.OP_ADDR]))
            streamer.address(self.address_size, location.address)
        streamer.data(location.expression)

    def write_address_ranges(self, unit: Label, spans: list[Span]) -> None:
        """The index from addresses to units, without which some readers find no line."""
        streamer, size = self.streamer, self.address_size
        self.start_of(".debug_aranges")
        length = 12 + 2 * size * (len(spans) + 1)
        streamer.data(int(length).to_bytes(4, "little") + b"\2\0")
        streamer.address(4, unit)
        streamer.data(bytes([size, 0, 0, 0, 0, 0]))
        for span in spans:
            streamer.address(size, span.start)
            streamer.address(size, span.end, 0, span.start)
        streamer.data(bytes(2 * size))
