"""From an instruction to its bytes, choosing among equal encodings as GNU as does."""

from typing import Final

from librt.strings import BytesWriter
from mypy_extensions import i64, u8

from ourocc.asm.expressions import Binary, Constant
from ourocc.asm.instructions import MEMORY, NO_REGISTER, REGISTER, Instruction, Operand
from ourocc.asm.sections import BRANCH, AssemblyError, Fixup, Label, Subsection
from ourocc.elf.records import put
from ourocc.targets.x86 import table
from ourocc.targets.x86.registers import (
    AH,
    BH,
    DS,
    ES,
    RBP,
    RBX,
    RDI,
    RIP,
    RSI,
    RSP,
    SS,
    XMM0,
    is_vector,
)
from ourocc.targets.x86.relocations import (
    BRANCH_FIELD,
    GOT,
    GOT_SYMBOL,
    GOTPCREL,
    OPERAND_FIELD,
    RELAXABLE_FIELD,
    RELAXABLE_REX_FIELD,
    SIGNED_FIELD,
    TLSCALL,
)
from ourocc.targets.x86.table import MODE_32, MODE_64, Row, X86Mnemonic

SEGMENT_PREFIXES: Final = b"\x26\x2e\x36\x3e\x64\x65"
NARROW_BRANCH: Final = 0x100  # in a branch fragment's argument, beside the short form's opcode
LONG_BRANCH: Final = 0x200  # there too

_REX: Final = 0x40
_REX_W: Final = 8
_REX_R: Final = 4
_REX_X: Final = 2
_REX_B: Final = 1
_LEA: Final = 0x8D


def encode(instruction: Instruction, mode: i64, out: Subsection) -> Row:
    mnemonic = instruction.mnemonic
    assert isinstance(mnemonic, X86Mnemonic)
    operands = instruction.operands
    prefixes = instruction.prefixes
    row = mnemonic.match(operands, mode) if prefixes < table.ONLY_EVEX else None
    if row is None:
        row = _later_row(mnemonic, operands, mode, prefixes)

    # Sort the operands into their fields.
    opcode = row.opcode
    reg = row.extension
    vvvv: i64 = 0
    rm: Operand | None = None
    address: Operand | None = None
    rex: i64 = _REX | _REX_W if row.flags & table.WIDE else 0
    has_high_byte = False
    trailing: i64 = 0 if row.constant < 0 else 1  # bytes after the displacement
    has_tail = False
    places = row.places
    for operand in operands:
        place = places & 15
        number = operand.register
        if operand.kind == REGISTER:
            if operand.size == 1 and number >= RSP:
                if AH <= number <= BH:
                    has_high_byte = True
                else:
                    rex |= _REX
            if place == table.IN_REG or place == table.IN_BOTH:
                reg = number & 15
            elif place == table.IN_OPCODE:
                opcode += number & 7
                rex |= _REX | _REX_B if number & 8 else 0
            elif place == table.IN_VVVV:
                vvvv = number & 15
        elif operand.kind == MEMORY:
            if address is None or address.segment == ES or address.segment == NO_REGISTER:
                address = operand
        if place == table.IN_RM or place == table.IN_BOTH:
            rm = operand
            if number != NO_REGISTER and number & 8:
                rex |= _REX | _REX_B
            if operand.index != NO_REGISTER and operand.index & 8:
                rex |= _REX | _REX_X
        elif place >= table.IN_IMMEDIATE:
            has_tail = True
            trailing += 1 if place == table.IN_HIGH_NIBBLE else places >> 4 & 15
        places >>= 8
    if reg & 8:
        rex |= _REX | _REX_R

    content = out.content
    start: i64 = len(content)
    is_narrow = mode < MODE_32
    usual_address: i64 = 8 if mode == MODE_64 else 2 if is_narrow else 4
    address_size = row.address_size or usual_address
    segment: i64 = prefixes >> table.SEGMENT_SHIFT & 0xFF
    if prefixes & table.ADDRESS_SIZE:
        address_size = 2 if usual_address == 4 else 4
    if address is not None:
        if address.size:
            address_size = address.size
        elif is_narrow and (address.register != NO_REGISTER or address.index != NO_REGISTER):
            address_size = 4
        if address.segment != NO_REGISTER and address.segment != _own_segment(address, rm):
            segment = SEGMENT_PREFIXES[address.segment - ES]
    if prefixes & table.REX_W:
        rex |= _REX | _REX_W
    if rex and mode != MODE_64 and (rex & 7 or not row.flags & table.VEX):
        raise AssemblyError("these registers exist only in 64-bit mode")
    if rex and has_high_byte:
        raise AssemblyError("%ah, %bh, %ch and %dh cannot be used with a REX prefix")

    if row.flags & table.WAITS:
        content.append(u8(0x9B))
    if segment or prefixes & table.NOTRACK:
        content.append(u8(segment or 0x3E))
    if address_size != usual_address:
        content.append(u8(0x67))
    if row.flags & table.EVEX:
        from ourocc.targets.x86 import evex

        evex.write_prefix(row, operands, rex, vvvv, prefixes, content)
        if rm is not None and rm.kind == MEMORY:
            rm, prefixes = evex.compressed(row, rm, prefixes)
    elif row.flags & table.VEX:
        _vex(row, rex, vvvv, prefixes & table.LONG_VEX != 0, content)
    else:
        if row.prefixed_size == (4 if is_narrow else 2) or prefixes & table.OPERAND_SIZE:
            content.append(u8(0x66))
        if row.prefix:
            content.append(u8(row.prefix))
        if prefixes:
            if prefixes & (table.REP | table.REPNE):
                content.append(u8(0xF3 if prefixes & table.REP else 0xF2))
            if prefixes & table.LOCK:
                if address is None:
                    raise AssemblyError("'lock' needs an operand in memory")
                content.append(u8(0xF0))
        if row.flags & table.SHORT_BRANCH:
            opcode |= LONG_BRANCH if prefixes & table.LONG_DISPLACEMENT else 0
            _branch(operands[0], opcode, is_narrow != (prefixes & table.OPERAND_SIZE != 0), out)
            return row
        if rex:
            content.append(u8(rex))
        if row.escape:
            content.append(u8(0x0F))
            if row.escape > 1:
                content.append(u8(0x38 if row.escape == 2 else 0x3A))
        if row.lead >= 0:
            content.append(u8(row.lead))
    content.append(u8(opcode))

    if rm is not None:
        reg = (reg & 7) << 3
        if rm.kind == REGISTER:
            content.append(u8(0xC0 | reg | rm.register & 7))
        elif address_size == 2:
            _address_16(rm, reg, prefixes, out)
        else:
            fixup = _address(rm, reg, mode, address_size, prefixes, out)
            if fixup is not None:
                _qualify_displacement(fixup, rm, row, rex, address_size, trailing, start)
    if has_tail:
        _tail(row, operands, mode, address_size, start, out)
    if row.constant >= 0:
        content.append(u8(row.constant))
    return row


def _later_row(mnemonic: X86Mnemonic, operands: list[Operand], mode: i64, prefixes: i64) -> Row:
    """One of AVX-512's, where no other fits."""
    from ourocc.targets.x86 import evex

    name = mnemonic.name
    row = evex.choose(name, operands, mode, prefixes)
    if row is not None:
        return row
    if prefixes < table.ONLY_EVEX and mnemonic.match(operands, -1) is not None:
        raise AssemblyError(f"this form of '{name}' does not exist in this mode")
    raise AssemblyError(f"no form of '{name}' takes these operands")


def _own_segment(address: Operand, rm: Operand | None) -> i64:
    """The segment that an address has without a prefix."""
    if rm is None and address.register == RDI:
        return ES  # a string instruction's destination
    return SS if address.register == RSP or address.register == RBP else DS


def _vex(row: Row, rex: i64, vvvv: i64, is_long: bool, content: BytesWriter) -> None:
    last = row.packed_prefix() | (~vvvv & 15) << 3 | (4 if row.flags & table.VEX_L else 0)
    if row.escape == 1 and not rex & (_REX_W | _REX_X | _REX_B) and not is_long:
        content.append(u8(0xC5))
        content.append(u8(last | (~rex & _REX_R) << 5))
    else:
        content.append(u8(0xC4))
        content.append(u8((~rex & 7) << 5 | row.escape))
        content.append(u8(last | (rex & _REX_W) << 4))


def _branch(target: Operand, opcode: i64, is_narrow: bool, out: Subsection) -> None:
    fragment = out.add_fragment(BRANCH, 2)
    fragment.expression = target.symbol or Constant(0)
    fragment.addend = target.value
    fragment.modifier = target.modifier
    fragment.argument = opcode | NARROW_BRANCH if is_narrow else opcode


def _field(operand: Operand, size: i64, out: Subsection) -> Fixup | None:
    """Write an immediate or a displacement."""
    symbol = operand.symbol
    if symbol is None:
        put(out.content, operand.value, size)
        return None
    fixup = out.add_fixup(size, symbol, operand.value)
    fixup.kind, fixup.modifier = OPERAND_FIELD, operand.modifier
    put(out.content, 0, size)
    return fixup


def _address(
    operand: Operand, reg: i64, mode: i64, address_size: i64, prefixes: i64, out: Subsection
) -> Fixup | None:
    """Write ModRM, SIB and the displacement."""
    content = out.content
    base, index, value = operand.register, operand.index, operand.value
    if operand.symbol is None and not -0x80000000 <= value < 0x80000000:
        if address_size == 8 and not (base == RIP and 0 <= value < 0x100000000):
            raise AssemblyError(f"displacement {hex(value)} does not fit in 32 signed bits")
        value = ((value & 0xFFFFFFFF) ^ 0x80000000) - 0x80000000
    is_bad_index = index == RSP or (index >= RIP and not is_vector(index))
    if is_bad_index or (base >= XMM0 and (base != RIP or index != NO_REGISTER)):
        raise AssemblyError("these registers cannot form an address")
    scale = operand.scale
    sib: i64 = 0x20
    if index != NO_REGISTER:
        sib = (index & 7) << 3 | (0xC0 if scale == 8 else (scale & 6) << 5)

    if base == RIP or base == NO_REGISTER:
        if base == RIP or (index == NO_REGISTER and mode != MODE_64):
            content.append(u8(reg | 5))
        else:
            content.append(u8(reg | 4))
            content.append(u8(sib | 5))
        return _field(operand, 4, out)

    size: i64 = 4
    if operand.modifier == TLSCALL and operand.symbol is not None:
        marker = out.add_fixup(0, operand.symbol, 0)
        marker.position -= 1
        marker.modifier = TLSCALL
        size = 0
    elif operand.symbol is None and -128 <= value < 128 and not prefixes & table.LONG_DISPLACEMENT:
        size = 1 if value or base & 7 == RBP or prefixes & table.BYTE_DISPLACEMENT else 0
    form: i64 = 0x80 if size == 4 else size << 6
    if index != NO_REGISTER or base & 7 == RSP:
        content.append(u8(form | reg | 4))
        content.append(u8(sib | base & 7))
    else:
        content.append(u8(form | reg | base & 7))
    if size == 1:
        content.append(u8(value & 0xFF))
    return _field(operand, 4, out) if size == 4 else None


def _qualify_displacement(
    fixup: Fixup, operand: Operand, row: Row, rex: i64, address_size: i64, trailing: i64, start: i64
) -> None:
    is_relative = operand.register == RIP
    if is_relative:
        fixup.is_relative = True
        fixup.addend -= 4 + trailing
    else:
        _qualify_got(fixup, start)
        # A 32-bit lea keeps only the low half, so its address may be any 32-bit number.
        if address_size == 8 and not (row.opcode == _LEA and row.size == 4):
            fixup.kind = SIGNED_FIELD
    if row.flags & table.RELAXES_GOT:
        if fixup.modifier == GOTPCREL and is_relative:
            fixup.kind = RELAXABLE_REX_FIELD if rex else RELAXABLE_FIELD
        elif fixup.modifier == GOT and address_size == 4 and operand.index == NO_REGISTER:
            fixup.kind = RELAXABLE_FIELD


def _qualify_got(fixup: Fixup, start: i64) -> None:
    """_GLOBAL_OFFSET_TABLE_ in an instruction means its distance from that instruction."""
    expression = fixup.expression
    while isinstance(expression, Binary):
        if expression.operator == "-" and isinstance(expression.right, Label):
            return
        expression = expression.left
    if isinstance(expression, Label) and expression.name == GOT_SYMBOL:
        fixup.addend += fixup.position - start


def _address_16(operand: Operand, reg: i64, prefixes: i64, out: Subsection) -> None:
    base, index = operand.register, operand.index
    content = out.content
    if base == NO_REGISTER and index == NO_REGISTER:
        content.append(u8(reg | 6))
        _field(operand, 2, out)
        return
    if index == NO_REGISTER and (base == RSI or base == RDI):
        rm = 4 + base - RSI
    elif index == NO_REGISTER and (base == RBP or base == RBX):
        rm = 6 if base == RBP else 7
    elif (base == RBX or base == RBP) and (index == RSI or index == RDI) and operand.scale == 1:
        rm = (0 if base == RBX else 2) + index - RSI
    else:
        raise AssemblyError("these registers cannot form a 16-bit address")
    value = ((operand.value & 0xFFFF) ^ 0x8000) - 0x8000
    size: i64 = 2
    if operand.symbol is None and -128 <= value < 128 and not prefixes & table.LONG_DISPLACEMENT:
        size = 1 if value or rm == 6 else 0
    content.append(u8(size << 6 | reg | rm))
    _field(operand, size, out)


def _tail(
    row: Row, operands: list[Operand], mode: i64, address_size: i64, start: i64, out: Subsection
) -> None:
    """Write what follows the address: immediates, an offset or a branch's distance."""
    count: i64 = len(operands)
    is_far = count == 2 and row.escape == 0 and (row.opcode == 0x9A or row.opcode == 0xEA)
    for step in range(count):
        index = count - 1 - step if is_far else step  # a far pointer's offset comes first
        operand = operands[index]
        place = row.places >> 8 * index & 15
        width = row.places >> 8 * index + 4 & 15
        if place == table.IN_IMMEDIATE:
            fixup = _field(operand, width, out)
            if fixup is not None:
                _qualify_got(fixup, start)
                if row.size == 8 and width == 4:
                    fixup.kind = SIGNED_FIELD
        elif place == table.IN_HIGH_NIBBLE:
            out.content.append(u8((operand.register & 15) << 4))
        elif place == table.IN_OFFSET:
            _field(operand, address_size, out)
        elif place == table.IN_BRANCH:
            if not width:
                width = 2 if row.size == 2 or (row.size == 0 and mode < MODE_32) else 4
            fixup = out.add_fixup(width, operand.symbol or Constant(0), operand.value - width)
            fixup.modifier, fixup.is_relative = operand.modifier, True
            if operand.value == 0:
                fixup.kind = BRANCH_FIELD
            put(out.content, 0, width)
