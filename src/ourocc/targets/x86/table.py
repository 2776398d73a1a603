"""Mnemonics and their rows, read from rows.py on first use.

An operand is classified as a set of bits, and a row holds a mask for each operand, so that
matching is a few ANDs.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import (
    IMMEDIATE,
    MEMORY,
    NO_REGISTER,
    READ,
    REGISTER,
    WRITE,
    Mnemonic,
    Operand,
)
from ourocc.targets.x86 import rows as text
from ourocc.targets.x86.registers import CR0, DR0, ES, K0, MM0, RAX, RCX, RDX, RIP, ST0, XMM0, XMM16
from ourocc.targets.x86.relocations import GOT

# Instruction.prefixes
LOCK: Final = 1
REP: Final = 2
REPNE: Final = 4
NOTRACK: Final = 8
OPERAND_SIZE: Final = 16
ADDRESS_SIZE: Final = 32
REX_W: Final = 64
LONG_VEX: Final = 128
LONG_DISPLACEMENT: Final = 256
BYTE_DISPLACEMENT: Final = 512
ONLY_VEX: Final = 1024
SEGMENT_SHIFT: Final = 16  # a segment prefix's byte, written as a word of its own
# Each of the rest asks for an EVEX prefix.
ONLY_EVEX: Final = 1 << 24
ZEROING: Final = 1 << 25
MASK_SHIFT: Final = 26  # the number of a mask register
ROUNDING_SHIFT: Final = 29  # one more than a rounding mode, or ONLY_SUPPRESS
BROADCAST_SHIFT: Final = 32  # the count of lanes
ONLY_SUPPRESS: Final = 5

# Modes. Under .code16gcc the stack and calls are of 32 bits.
MODE_16: Final = 1
MODE_16_GCC: Final = 2
MODE_32: Final = 4
MODE_64: Final = 8
_LEGACY_MODES: Final = MODE_16 | MODE_16_GCC | MODE_32

# Operand classes. A general register's bit is its size, and the accumulator's is that << 4.
_CL: Final = 1 << 8
_DX: Final = 1 << 9
_MEMORY: Final = 1 << 10
_ABSOLUTE: Final = 1 << 11
_FAR_ABSOLUTE: Final = 1 << 12
_XMM_INDEX: Final = 1 << 13
_YMM_INDEX: Final = 1 << 14
_TARGET: Final = 1 << 15
_XMM_LOW: Final = 1 << 16
_XMM_HIGH: Final = 1 << 17
_YMM_LOW: Final = 1 << 18
_YMM_HIGH: Final = 1 << 19
_XMM0: Final = 1 << 20
_MMX: Final = 1 << 21
_ST: Final = 1 << 22
_ST0: Final = 1 << 23
_CONTROL: Final = 1 << 24
_DEBUG: Final = 1 << 25
_ES: Final = 1 << 26  # and the next five
_ONE: Final = 1 << 32
_THREE: Final = 1 << 33
_FITS: Final = 34  # an immediate's bit for an operation is the operation's size << this
_FITS_BYTE: Final = 38  # likewise, for fitting a sign-extended byte
_ANY_IMMEDIATE: Final = 1 << 42
_XMM_UPPER: Final = 1 << 43  # registers 16 to 31; a ymm's bit is the next
_ZMM: Final = 1 << 45
_UPPER_INDEX: Final = 1 << 46  # likewise
_ZMM_INDEX: Final = 1 << 48
_MASK: Final = 1 << 49
_XMM: Final = _XMM_LOW | _XMM_HIGH
_YMM: Final = _YMM_LOW | _YMM_HIGH

# Where an operand is encoded.
IMPLIED: Final = 0
IN_REG: Final = 1
IN_RM: Final = 2
IN_BOTH: Final = 3
IN_OPCODE: Final = 4
IN_VVVV: Final = 5
IN_IMMEDIATE: Final = 6
IN_HIGH_NIBBLE: Final = 7
IN_OFFSET: Final = 8
IN_BRANCH: Final = 9

# Row flags.
VEX: Final = 1
VEX_L: Final = 2
WIDE: Final = 4  # REX.W or VEX.W
WAITS: Final = 8
RELAXES_GOT: Final = 16
SHORT_BRANCH: Final = 32
GUESSED_SIZE: Final = 64  # nothing in the instruction gives the size
EVEX: Final = 128  # VEX is set too
BROADCASTS: Final = 256
ROUNDS: Final = 512
SUPPRESSES: Final = 1024  # takes {sae}
UNMASKED: Final = 2048

_SIZES: Final = {"b": 1, "w": 2, "l": 4, "q": 8}

# Operands of a fixed class: its bits, the usual place, and the bytes that it takes there.
_OPERANDS: Final = {
    "r8": (1, IN_REG, 0),
    "r16": (2, IN_REG, 0),
    "r32": (4, IN_REG, 0),
    "r64": (8, IN_REG, 0),
    "rm8": (1 | _MEMORY, IN_RM, 0),
    "rm16": (2 | _MEMORY, IN_RM, 0),
    "rm32": (4 | _MEMORY, IN_RM, 0),
    "rm64": (8 | _MEMORY, IN_RM, 0),
    "ax": (2 << 4, IMPLIED, 0),
    "eax": (4 << 4, IMPLIED, 0),
    "rax": (8 << 4, IMPLIED, 0),
    "cl": (_CL, IMPLIED, 0),
    "dx": (_DX, IMPLIED, 0),
    "m": (_MEMORY, IN_RM, 0),
    "abs": (_ABSOLUTE, IN_OFFSET, 0),
    "far": (_FAR_ABSOLUTE, IN_OFFSET, 0),
    "vx": (_XMM_INDEX, IN_RM, 0),
    "vy": (_YMM_INDEX, IN_RM, 0),
    "rel": (_TARGET, IN_BRANCH, 0),
    "rel8": (_TARGET, IN_BRANCH, 1),
    "x": (_XMM, IN_REG, 0),
    "xm": (_XMM | _MEMORY, IN_RM, 0),
    "xlow": (_XMM_LOW, IN_REG, 0),
    "xhigh": (_XMM_HIGH, IN_REG, 0),
    "xmm0": (_XMM0, IMPLIED, 0),
    "y": (_YMM, IN_REG, 0),
    "ym": (_YMM | _MEMORY, IN_RM, 0),
    "ylow": (_YMM_LOW, IN_REG, 0),
    "yhigh": (_YMM_HIGH, IN_REG, 0),
    "X": (_XMM | _XMM_UPPER, IN_REG, 0),
    "Xm": (_XMM | _XMM_UPPER | _MEMORY, IN_RM, 0),
    "Y": (_YMM | _XMM_UPPER << 1, IN_REG, 0),
    "Ym": (_YMM | _XMM_UPPER << 1 | _MEMORY, IN_RM, 0),
    "Z": (_ZMM, IN_REG, 0),
    "Zm": (_ZMM | _MEMORY, IN_RM, 0),
    "vX": (_XMM_INDEX | _UPPER_INDEX, IN_RM, 0),
    "vY": (_YMM_INDEX | _UPPER_INDEX << 1, IN_RM, 0),
    "vZ": (_ZMM_INDEX, IN_RM, 0),
    "k": (_MASK, IN_REG, 0),
    "km": (_MASK | _MEMORY, IN_RM, 0),
    "p": (_MMX, IN_REG, 0),
    "pm": (_MMX | _MEMORY, IN_RM, 0),
    "st": (_ST, IN_REG, 0),
    "st0": (_ST0, IMPLIED, 0),
    "cr": (_CONTROL, IN_REG, 0),
    "dr": (_DEBUG, IN_REG, 0),
    "seg": (63 * _ES, IN_REG, 0),
    "es": (_ES, IMPLIED, 0),
    "cs": (_ES << 1, IMPLIED, 0),
    "ss": (_ES << 2, IMPLIED, 0),
    "ds": (_ES << 3, IMPLIED, 0),
    "fs": (_ES << 4, IMPLIED, 0),
    "gs": (_ES << 5, IMPLIED, 0),
    "one": (_ONE, IMPLIED, 0),
    "three": (_THREE, IMPLIED, 0),
    "i8": (1 << _FITS, IN_IMMEDIATE, 1),
    "i16": (2 << _FITS, IN_IMMEDIATE, 2),
    "i64": (_ANY_IMMEDIATE, IN_IMMEDIATE, 8),
}
_PLACES: Final = {"=": IN_RM, "+": IN_OPCODE, "^": IN_VVVV, "#": IN_HIGH_NIBBLE, "~": IMPLIED}


def classify(operand: Operand) -> i64:
    kind = operand.kind
    number = operand.register
    if kind == REGISTER:
        size = operand.size
        if number < XMM0:
            if number == RAX:
                return size | size << 4
            if number == RCX and size == 1:
                return size | _CL
            return size | _DX if number == RDX and size == 2 else size
        if number < RIP:
            if size >= 32:
                return _ZMM if size == 64 else _YMM_HIGH if number & 8 else _YMM_LOW
            return _XMM_HIGH if number & 8 else _XMM_LOW | _XMM0 if number == XMM0 else _XMM_LOW
        if number < ES:
            return 0 if number == RIP else 1
        if number < ST0:
            return _ES << (number - ES)
        if number < MM0:
            return _ST | _ST0 if number == ST0 else _ST
        if number >= XMM16:
            return _MASK if number >= K0 else _XMM_UPPER << (size >> 5)
        return _MMX if number < CR0 else _CONTROL if number < DR0 else _DEBUG
    value = operand.value
    if kind == MEMORY:
        if operand.index >= XMM0:
            if operand.index >= XMM16 or operand.index_size == 64:
                return _UPPER_INDEX << (operand.index_size >> 5)
            return _YMM_INDEX if operand.index_size == 32 else _XMM_INDEX
        if number != NO_REGISTER or operand.index != NO_REGISTER:
            return _MEMORY
        if operand.modifier:
            return _MEMORY | _ABSOLUTE if operand.modifier != GOT else _MEMORY
        is_near = -0x80000000 <= value < 0x80000000
        return _MEMORY | _ABSOLUTE if is_near else _MEMORY | _ABSOLUTE | _FAR_ABSOLUTE
    if kind != IMMEDIATE:
        return _TARGET
    bits: i64 = _ANY_IMMEDIATE
    if operand.symbol is not None:
        return bits | 15 << _FITS
    if -0x80 <= value < 0x80:
        bits |= 15 << _FITS | 15 << _FITS_BYTE
        return bits | _ONE if value == 1 else bits | _THREE if value == 3 else bits
    if -0x80000000 <= value < 0x80000000:
        bits |= 8 << _FITS
    if -0x100000000 < value < 0x100000000:
        bits |= 4 << _FITS | (4 << _FITS_BYTE if value >= 0xFFFFFF80 else 0)
        if value >= 0x80000000:
            value -= 0x100000000  # as 32-bit arithmetic leaves ~1, say
    if -0x10000 < value < 0x10000:
        is_byte = value >= 0xFF80 or -0x80 <= value < 0
        bits |= 2 << _FITS | (2 << _FITS_BYTE if is_byte else 0)
    return bits | 1 << _FITS if -0x100 < value < 0x100 else bits


@final
class Row:
    def __init__(self) -> None:
        self.count: i64 = 0  # of operands
        self.first: i64 = -1  # the operands' masks; -1 where there is no operand
        self.second: i64 = -1
        self.third: i64 = -1
        self.fourth: i64 = -1
        self.places: i64 = 0  # a byte an operand: its place, and 16 times its width there
        self.roles: i64 = 0
        self.modes: i64 = _LEGACY_MODES | MODE_64
        self.flags: i64 = 0
        self.size: i64 = 0  # of the operation, if a suffix gives one
        self.prefixed_size: i64 = 0  # 2 or 4, where the other size's modes need a prefix
        self.address_size: i64 = 0
        self.prefix: i64 = 0
        self.escape: i64 = 0  # 1, 2 and 3 are 0F, 0F 38 and 0F 3A
        self.lead: i64 = -1  # a byte between the escape and the opcode
        self.opcode: i64 = 0
        self.extension: i64 = 0  # ModRM.reg, where no operand is
        self.constant: i64 = -1  # a last byte
        self.length: i64 = 0  # EVEX.L'L
        self.memory_size: i64 = 0  # under EVEX, of the operand in memory

    def packed_prefix(self) -> i64:
        """As VEX and EVEX hold it."""
        prefix = self.prefix
        return 0 if prefix == 0 else 1 if prefix == 0x66 else 2 if prefix == 0xF3 else 3

    def add_operand(self, mask: i64, place: i64, width: i64, role: i64) -> None:
        count = self.count
        if count == 0:
            self.first = mask
        elif count == 1:
            self.second = mask
        elif count == 2:
            self.third = mask
        else:
            self.fourth = mask
        self.places |= (place | width << 4) << 8 * count
        self.roles |= role << 2 * count
        self.count += 1


@final
class X86Mnemonic(Mnemonic):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.known_rows: list[Row] | None = None

    def rows(self) -> list[Row]:
        rows = self.known_rows
        if rows is None:
            rows = self.known_rows = _rows_of(self.name)
        return rows

    def match(self, operands: list[Operand], modes: i64) -> Row | None:
        count: i64 = len(operands)
        first: i64 = classify(operands[0]) if count > 0 else 1
        second: i64 = classify(operands[1]) if count > 1 else 1
        third: i64 = classify(operands[2]) if count > 2 else 1
        fourth: i64 = classify(operands[3]) if count > 3 else 1
        for row in self.rows():
            if row.first & first and row.second & second and row.count == count:
                if row.third & third and row.fourth & fourth and row.modes & modes:
                    return row
        return None

    def is_branch(self) -> bool:
        """Whether a bare address after it is a target, and not an operand in memory."""
        return self.name.startswith(("j", "call", "loop", "xbegin"))

    def roles(self, operand_count: i64) -> i64:
        for row in self.rows():
            if row.count == operand_count:
                return row.roles
        raise ValueError(f"no form of '{self.name}' has {operand_count} operands")

    def accepts(self, operands: list[Operand]) -> bool:
        if self.match(operands, MODE_32 | MODE_64) is not None:
            return True
        for operand in operands:
            if operand.size == 64:
                from ourocc.targets.x86 import evex

                return bool(evex.fitting_rows(self.name, operands, MODE_32 | MODE_64))
        return False


_mnemonics: Final[dict[str, X86Mnemonic]] = {}
_families: Final[dict[str, list[tuple[str, str]]]] = {}  # a name's headings and arguments


def mnemonic(name: str) -> X86Mnemonic:
    found = _mnemonics.get(name)
    return found if found is not None else _mnemonics.setdefault(name, X86Mnemonic(name))


def known_mnemonic(name: str) -> X86Mnemonic | None:
    """As `mnemonic`, for a name that may be no instruction at all."""
    found = _mnemonics.get(name)
    if found is not None and found.rows():
        return found
    found = found or X86Mnemonic(name)
    if not found.rows():
        from ourocc.targets.x86 import evex

        if not evex.rows_of(name):
            return None
    return _mnemonics.setdefault(name, found)


def families() -> dict[str, list[tuple[str, str]]]:
    if not _families:
        _families.update(index_of(text.GENERAL + text.SYSTEM + text.X87 + text.VECTOR))
    return _families


def index_of(rows: str) -> dict[str, list[tuple[str, str]]]:
    index: dict[str, list[tuple[str, str]]] = {}
    heading = ""
    for line in rows.split("\n"):
        if not line.startswith(" "):
            heading = f"{heading} {line}" if line.startswith("|") else line
            continue
        for entry in line.split():
            name, _, arguments = entry.partition("=")
            if name.islower():
                index.setdefault(name, []).append((heading, arguments))
                continue
            for spelling, code in _spellings(name):
                index.setdefault(spelling, []).append(
                    (heading, f"{arguments},{code}" if arguments else code)
                )
    return index


def _spellings(name: str) -> list[tuple[str, str]]:
    """The names that one with a placeholder stands for, each with its word of the encoding."""
    if "CC" in name:
        return [
            (name.replace("CC", spelling), "+" + hex(code))
            for code, spellings in enumerate(text.CONDITIONS.split())
            for spelling in spellings.split(",")
        ]
    if "NN" in name:
        orders = text.FUSED_ORDERS.split()
        return [(name.replace("NN", order), f"+{code}0") for code, order in enumerate(orders)]
    marker, count = ("PP", 8) if "PP" in name else ("QQ", 32)
    codes = {word: code for code, word in enumerate(text.PREDICATES.split()[:count])}
    if marker == "QQ":
        codes.update({word: code for code, word in enumerate(text.PREDICATES_IN_FULL.split())})
    return [(name.replace(marker, word), ":" + hex(code)) for word, code in codes.items()]


def _rows_of(name: str) -> list[Row]:
    rows: list[Row] = []
    guessed: list[Row] = []  # these come last, so that a register's size always wins
    for is_avx in (False, True) if name.startswith("v") else (False,):
        stem = name[1:] if is_avx else name
        for suffix in ("", stem[-1:]):
            for heading, arguments in families().get(stem[: len(stem) - len(suffix)], []):
                suffixes, _, forms = heading.partition(" ")
                if suffix and (suffix not in suffixes or suffix not in _SIZES):
                    continue
                for form in forms_with(forms, arguments):
                    words = form.split()
                    if ("AVX" in words) == is_avx:
                        _add_form(rows, guessed, words, suffix, suffixes)
    return rows + guessed


def forms_with(forms: str, arguments: str) -> list[str]:
    for number, argument in enumerate(arguments.split(",")):
        forms = forms.replace(f"${number + 1}", argument.replace(".", " "))
    return forms.split("|")


def _add_form(
    rows: list[Row], guessed: list[Row], words: list[str], suffix: str, suffixes: str
) -> None:
    operands = [] if words[0] == "-" else words[0].split(",")
    kinds = [operand.strip("=+^#~!&") for operand in operands]
    is_only_size = len(suffixes) == 1
    for word in words[1:]:
        if word.startswith("="):
            suffixes = "".join([letter for letter in suffixes if letter in word])
    if suffixes == "-":
        rows.append(new_row(operands, words, 0, False))
        if "v" in kinds or "vm" in kinds:
            rows.append(new_row(operands, [*words, "L"], 0, False))
        return
    for letter in suffixes:
        size: i64 = _SIZES[letter]
        if suffix:
            if letter == suffix:
                rows.append(new_row(operands, words, size, False))
        elif is_only_size or any([kind in ("r", "acc", "both", "eax", "rax") for kind in kinds]):
            rows.append(new_row(operands, words, size, False))
        else:
            if "rm" in kinds:
                rows.append(new_row(operands, words, size, True))
            row = new_row(operands, words, size, False)
            row.modes &= _default_modes(size, words, suffixes)
            if "stack" not in words and "b" in suffixes:
                row.flags |= GUESSED_SIZE
            guessed.append(row)


def _default_modes(size: i64, words: list[str], suffixes: str) -> i64:
    """The modes in which `size` is what an instruction without a suffix has."""
    follows_stack = "stack" in words or "gcc" in words
    if "unsized" in words:
        return _LEGACY_MODES | MODE_64
    if size == 2:
        return MODE_16 if follows_stack else MODE_16 | MODE_16_GCC
    if size == 4:
        if "w" not in suffixes:
            return _LEGACY_MODES | MODE_64
        return MODE_32 | MODE_64 | (MODE_16_GCC if follows_stack else 0)
    return MODE_64 if size == 8 and "stack" in words else 0


def new_row(operands: list[str], words: list[str], size: i64, registers_only: bool) -> Row:
    row = Row()
    row.size = size
    _read_encoding(row, words[1:])
    for operand in operands:
        kind = operand.strip("=+^#~!&")
        if kind == "v" or kind == "vm":
            kind = ("y" if row.flags & VEX_L else "x") + kind[1:]
        mask, place, width = _operand(kind, size)
        if registers_only:
            mask &= ~_MEMORY
        role = WRITE if operand.endswith("!") else READ | WRITE if operand.endswith("&") else READ
        row.add_operand(mask, _PLACES.get(operand[0], place), width, role)
    return row


def _operand(kind: str, size: int) -> tuple[int, int, int]:
    if kind == "r" or kind == "both":
        return size, IN_REG if kind == "r" else IN_BOTH, 0
    if kind == "rm":
        return size | _MEMORY, IN_RM, 0
    if kind == "acc":
        return size << 4, IMPLIED, 0
    if kind == "i":
        return size << _FITS, IN_IMMEDIATE, min(size, 4)
    if kind == "s8":
        return size << _FITS_BYTE, IN_IMMEDIATE, 1
    return _OPERANDS[kind]


def _read_encoding(row: Row, words: list[str]) -> None:
    size = row.size
    code: list[int] = []
    added = 0
    is_sized = True
    for word in words:
        if word[0] == "/":
            row.extension = int(word[1:])
        elif word[0] == "+":
            added += int(word[1:], 16)
        elif word[0] == ":":
            row.constant = int(word[1:], 16)
        elif word == "w" or word == "w8":
            added += 0 if size == 1 else 1 if word == "w" else 8
        elif word == "VEX" or word == "AVX":
            row.flags |= VEX
        elif word == "L":
            row.flags |= VEX_L
        elif word == "W":
            row.flags |= WIDE
        elif word == "got":
            row.flags |= RELAXES_GOT if size != 1 and size != 2 else 0
        elif word == "short":
            row.flags |= SHORT_BRANCH
        elif word == "no64" or (word == "stack" and size == 4):
            row.modes &= _LEGACY_MODES
        elif word == "only64":
            row.modes &= MODE_64
        elif word == "unsized" or (word == "stack" and size == 8) or (word == "wide" and size == 4):
            is_sized = False
        elif word == "o16" or word == "o32":
            row.prefixed_size = int(word[1:]) // 8
        elif word == "a16" or word == "a32":
            row.address_size = int(word[1:]) // 8
        elif len(word) == 2 and word[0] != "=":
            code.append(int(word, 16))
    if is_sized and size == 8:
        row.flags |= WIDE
    elif is_sized and size > 1 and not row.flags & VEX:
        row.prefixed_size = size
    if size == 8 or (row.flags & WIDE and not row.flags & VEX):
        row.modes &= MODE_64

    if len(code) > 1 and code[0] == 0x9B:
        row.flags |= WAITS
        del code[0]
    if code[0] in (0x66, 0xF2, 0xF3):
        row.prefix = code.pop(0)
    if len(code) > 1 and code[0] == 0x0F:
        row.escape = 2 if code[1] == 0x38 else 3 if code[1] == 0x3A else 1
        del code[: 1 if row.escape == 1 else 2]
    if len(code) > 1:
        row.lead = code[0]
    row.opcode = code[-1] + added
