"""AArch64's GNU syntax: operands, register aliases and literal pools."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.asm import data_directives
from ourocc.asm.instructions import MEMORY, NO_REGISTER, Operand, memory, register
from ourocc.asm.parser import Parser
from ourocc.asm.scanner import END, Scanner, is_digit
from ourocc.asm.sections import AssemblyError, Label, Subsection
from ourocc.elf.constants import STO_VARIANT_CALL
from ourocc.elf.records import put
from ourocc.targets.aarch64 import registers as r
from ourocc.targets.aarch64.features import change_feature
from ourocc.targets.risc.forms import keyword, keyword_with, symbolic
from ourocc.targets.risc.syntax import RiscSyntax
from ourocc.targets.risc.table import WRITES_BACK, TableMnemonic

if TYPE_CHECKING:
    from ourocc.targets.aarch64.assembler import A64Machine

_WITH_AMOUNT: Final = "lsl lsr asr ror msl uxtb uxth uxtw uxtx sxtb sxth sxtw sxtx"


@final
class A64Syntax(RiscSyntax):
    def __init__(self, machine: A64Machine) -> None:
        super().__init__(machine)
        self.a64 = machine
        self.comment = b"//"
        self.aliases: dict[str, tuple[int, int]] = {}
        self.pools: dict[Subsection, list[tuple[Label, Operand]]] = {}
        self.literal_size: i64 = 8

    def instruction(self, parser: Parser, name: str, scanner: Scanner) -> None:
        start = scanner.index
        if scanner.word() == ".req":
            self.aliases[name] = self.named(scanner.word())
            if self.aliases[name][0] < 0:
                raise AssemblyError("'.req' needs a register")
            return
        scanner.index = start
        super().instruction(parser, name, scanner)

    def directive(self, parser: Parser, name: str, scanner: Scanner) -> bool:
        if name == ".arch":
            self.a64.set_architecture(scanner.rest())
        elif name == ".arch_extension":
            extension = scanner.rest()
            if not change_feature(self.machine.features, extension):
                raise AssemblyError(f"unknown extension '{extension}'")
        elif name == ".inst" or name == ".xword" or name == ".dword":
            if name == ".inst":
                self.a64.align_after_data(parser.streamer.out)
            data_directives.integers(parser, scanner, 4 if name == ".inst" else 8)
        elif name == ".variant_pcs":
            scanner.label().visibility |= STO_VARIANT_CALL
        elif name == ".unreq":
            self.aliases.pop(scanner.word().lower(), None)
        elif name == ".ltorg" or name == ".pool":
            self.empty_pool(parser)
        elif name == ".tlsdesccall":
            super().instruction(parser, name, scanner)
        elif name == ".cfi_negate_ra_state" or name == ".cfi_window_save":
            parser.streamer.cfi_escape(r.NEGATE_RETURN_ADDRESS_STATE)
        else:
            return False
        return True

    def dwarf_register(self, scanner: Scanner) -> i64:
        start = scanner.index
        number = self.named(scanner.word())[0]
        if number < 0:
            scanner.index = start
        return number + 32 if number >= r.V0 else number

    # Operands

    def named(self, name: str) -> tuple[int, int]:
        name = name.lower()
        return self.aliases[name] if name in self.aliases else r.register_named(name)

    def operand(self, parser: Parser, mnemonic: TableMnemonic, position: i64) -> Operand:
        scanner = parser.scanner
        first = scanner.peek()
        is_number = first == ord("#") or first == ord("-") or is_digit(first)
        if is_number and mnemonic.name.startswith(("fmov", "fcm")):
            scanner.take("#")
            return keyword(scanner.until(","))
        operand = super().operand(parser, mnemonic, position)
        if position == 0:
            self.literal_size = operand.size
        return operand

    def read_register(self, scanner: Scanner) -> Operand | None:
        operand = self.read_list(scanner) if scanner.take("{") else self.read_one(scanner)
        if operand is not None and operand.variant and scanner.take("["):
            operand.size = operand.variant & r.LANE_SIZE
            operand.variant |= r.ELEMENT
            operand.value = scanner.integer()
            scanner.expect("]")
        return operand

    def read_one(self, scanner: Scanner) -> Operand | None:
        name, _, shape = scanner.word().lower().partition(".")
        number, size = self.named(name)
        if number < 0:
            return None
        if not shape:
            return register(number, size)
        count, lane = shape[:-1], r.SIZE_OF.get(shape[-1], 0)
        if size or not lane or count not in ("", "1", "2", "4", "8", "16"):
            raise AssemblyError(f"'{name}' has no arrangement '{shape}'")
        return r.vector(number, lane, lane * int(count or "0"))

    def read_list(self, scanner: Scanner) -> Operand:
        first = self.read_one(scanner)
        if first is None or first.variant == 0:
            raise scanner.unexpected("a vector register with an arrangement")
        while not scanner.take("}"):
            is_range = scanner.take("-")
            if not is_range:
                scanner.expect(",")
            last = self.read_one(scanner)
            if last is None or (last.size, last.variant) != (first.size, first.variant):
                raise AssemblyError("the registers of a list must have one arrangement")
            count = (last.register - first.register) % 32 + 1
            if not is_range and count != first.scale + 1:
                raise AssemblyError("the registers of a list must be consecutive")
            first.scale = count
        first.variant |= r.LIST
        return first

    def read_keyword(self, scanner: Scanner, word: str) -> Operand:
        if word not in _WITH_AMOUNT.split() or scanner.peek() == END or scanner.peek() == ord("]"):
            return keyword(word)
        scanner.take("#")
        return keyword_with(word, scanner.integer())

    def read_other(self, parser: Parser, scanner: Scanner) -> Operand:
        if scanner.take("["):
            return self.read_memory(scanner)
        if scanner.take("="):
            value, label = self.read_value(scanner, 0), parser.streamer.temporary()
            value.size = self.literal_size
            if value.size != 4 and value.size != 8:
                raise AssemblyError("a literal can be loaded only into a 32- or 64-bit register")
            self.pools.setdefault(parser.streamer.out, []).append((label, value))
            return symbolic(label, 0, 0)
        return self.read_immediate(scanner)

    def read_immediate(self, scanner: Scanner) -> Operand:
        scanner.take("#")
        modifier: i64 = 0
        if scanner.take(":"):
            modifier = self.modifier_named(scanner.word().lower())
            scanner.expect(":")
        return self.read_value(scanner, modifier)

    def read_memory(self, scanner: Scanner) -> Operand:
        base = self.read_one(scanner)
        if base is None or base.size != 8 or base.register > r.SP:
            raise AssemblyError("an address needs a 64-bit base register")
        operand = memory(base.register, 0)
        if scanner.take(","):
            start = scanner.index
            index = self.read_one(scanner)
            if index is not None:
                operand = self.read_index(scanner, base.register, index)
            else:
                scanner.index = start
                operand = self.read_immediate(scanner)
                operand.kind, operand.register = MEMORY, base.register
        scanner.expect("]")
        if operand.index == NO_REGISTER and scanner.take("!"):
            operand.variant = WRITES_BACK
        return operand

    def read_index(self, scanner: Scanner, base: i64, index: Operand) -> Operand:
        word = scanner.word().lower() if scanner.take(",") else "lsl"
        extension = r.EXTENSIONS.index(word) if word in r.EXTENSIONS else -1
        if extension < 0 or index.size != (8 if extension & 1 else 4):
            raise AssemblyError(f"'{word}' cannot extend this index register")
        shift = self.read_keyword(scanner, word)
        if not 0 <= shift.value <= 4:
            raise AssemblyError("an index can be shifted only by the size of the access")
        operand = r.indexed_memory(base, index.register, extension, 1 << shift.value)
        if shift.variant:
            operand.variant |= r.SHIFT_IS_WRITTEN
        return operand

    # Literals

    def empty_pool(self, parser: Parser) -> None:
        streamer = parser.streamer
        literals = self.pools.pop(streamer.out, [])
        for size in (4, 8):
            if any([value.size == size for _, value in literals]):
                streamer.pad(size, 0, b"\0")
            for label, value in literals:
                if value.size == size:
                    streamer.define(label)
                    if value.symbol is not None:
                        streamer.out.add_fixup(size, value.symbol, value.value)
                    put(streamer.out.content, value.value if value.symbol is None else 0, size)

    def finish(self, parser: Parser) -> None:
        for subsection in list(self.pools):
            parser.streamer.enter(subsection)
            self.empty_pool(parser)
