"""RISC-V's GNU syntax: operands and options."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ourocc.asm import data_directives
from ourocc.asm.instructions import MEMORY, Operand, immediate, register
from ourocc.asm.parser import Parser
from ourocc.asm.scanner import Scanner
from ourocc.asm.sections import AssemblyError
from ourocc.elf.constants import STO_VARIANT_CALL
from ourocc.elf.records import put
from ourocc.targets.risc.forms import ZERO
from ourocc.targets.risc.syntax import RiscSyntax
from ourocc.targets.riscv.features import add_feature
from ourocc.targets.riscv.registers import register_named
from ourocc.targets.riscv.relocations import DTPREL

if TYPE_CHECKING:
    from ourocc.targets.riscv.assembler import RiscvMachine

_OPTIONS: Final = {"rvc": "c", "pic": "pic", "relax": "relax"}
_PLT: Final = -1


@final
class RiscvSyntax(RiscSyntax):
    def __init__(self, machine: RiscvMachine) -> None:
        super().__init__(machine)
        self.riscv = machine
        self.pushed: list[set[str]] = []

    def directive(self, parser: Parser, name: str, scanner: Scanner) -> bool:
        if name == ".half" or name == ".dword":
            data_directives.integers(parser, scanner, 2 if name == ".half" else 8)
        elif name == ".dtprelword" or name == ".dtpreldword":
            size, out = 4 if name == ".dtprelword" else 8, parser.streamer.out
            out.add_fixup(size, scanner.expression(), 0).modifier = DTPREL
            put(out.content, 0, size)
        elif name == ".variant_cc":
            scanner.label().visibility |= STO_VARIANT_CALL
        elif name == ".option":
            self.option(scanner.word(), scanner)
        elif name == ".attribute":
            # The others only describe the object, and no linker needs them.
            tag = scanner.word()
            scanner.expect(",")
            if tag in ("arch", "5"):
                self.riscv.set_architecture(scanner.string_text())
            scanner.rest()
        elif name == ".insn":
            self.raw_instruction(parser, scanner)
        else:
            return False
        return True

    def option(self, word: str, scanner: Scanner) -> None:
        features = self.machine.features.copy()
        if word == "push":
            self.pushed.append(features.copy())
        elif word == "pop":
            if not self.pushed:
                raise AssemblyError("'.option pop' has no '.option push'")
            features = self.pushed.pop()
        elif word in _OPTIONS:
            features.add(_OPTIONS[word])
        elif word.removeprefix("no") in _OPTIONS:
            features.discard(_OPTIONS[word[2:]])
        elif word != "arch":
            raise AssemblyError(f"unknown or unsupported option '{word}'")
        while word == "arch" and scanner.take(","):
            change = scanner.until(",")
            if change.startswith("-"):
                features.discard(change[1:])
            elif not change.startswith("+"):
                self.riscv.set_architecture(change)
                features = self.machine.features
            elif not add_feature(features, change[1:]):
                raise AssemblyError(f"unknown or unsupported extension '{change[1:]}'")
        self.riscv.set_features(features)

    def raw_instruction(self, parser: Parser, scanner: Scanner) -> None:
        start = scanner.index
        format = scanner.word()
        if format in ("r", "i", "s", "u"):
            self.instruction(parser, ".insn." + format, scanner)
            return
        scanner.index = start
        word = scanner.integer()
        word = scanner.optional_integer(word)  # the first may be its length
        put(parser.streamer.out.content, word, self.machine.length_of(word))

    def modifier(self, name: str) -> i64:
        """Every call may go through the linkage table, so `@plt` changes nothing."""
        return _PLT if name.lower() == "plt" else 0

    def dwarf_register(self, scanner: Scanner) -> i64:
        start = scanner.index
        number = register_named(scanner.word())
        if number < 0:
            scanner.index = start
        return 0 if number == ZERO else number

    def read_register(self, scanner: Scanner) -> Operand | None:
        number = register_named(scanner.word())
        return register(number, 8) if number >= 0 else None

    def read_other(self, parser: Parser, scanner: Scanner) -> Operand:
        operand = immediate(0)
        base = self.read_base(scanner)
        if base < 0:
            modifier = self.modifier_named(scanner.word()) if scanner.take("%") else 0
            operand = self.read_value(scanner, modifier)
            base = self.read_base(scanner)
        if base >= 0:
            operand.kind, operand.register = MEMORY, base
        return operand

    def read_base(self, scanner: Scanner) -> int:
        """A register in parentheses, or -1."""
        start = scanner.index
        number = register_named(scanner.word()) if scanner.take("(") else -1
        if number >= 0 and scanner.take(")"):
            return number
        scanner.index = start
        return -1
