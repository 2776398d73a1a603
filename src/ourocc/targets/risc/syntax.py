"""The frame of the text parser. The table says which words are registers and keywords in each
position, so a symbol may have the name of either.
"""

from __future__ import annotations

from mypy_extensions import i64

from ourocc.asm.expressions import Constant
from ourocc.asm.instructions import TARGET, Instruction, Operand, immediate
from ourocc.asm.parser import Parser
from ourocc.asm.scanner import END, Scanner, split_addend
from ourocc.asm.sections import AssemblyError
from ourocc.asm.syntax import Syntax
from ourocc.elf.records import signed
from ourocc.targets.risc.assembler import RiscMachine
from ourocc.targets.risc.forms import keyword
from ourocc.targets.risc.table import TableMnemonic


class RiscSyntax(Syntax):
    def __init__(self, machine: RiscMachine) -> None:
        super().__init__()
        self.machine = machine

    # What a target supplies

    def read_register(self, scanner: Scanner) -> Operand | None:
        """It may leave the scanner anywhere if there is none."""
        raise NotImplementedError

    def read_other(self, parser: Parser, scanner: Scanner) -> Operand:
        """An operand that is neither a register nor a keyword."""
        raise NotImplementedError

    def read_keyword(self, scanner: Scanner, word: str) -> Operand:
        return keyword(word)

    # The rest

    def instruction(self, parser: Parser, name: str, scanner: Scanner) -> None:
        mnemonic = self.machine.table.mnemonic(name)
        if not mnemonic.rows:
            raise AssemblyError(f"unknown instruction '{name}'")
        parser.streamer.instruction(Instruction(mnemonic, self.operands(parser, mnemonic)))

    def operands(self, parser: Parser, mnemonic: TableMnemonic) -> list[Operand]:
        scanner = parser.scanner
        operands: list[Operand] = []
        if scanner.peek() != END:
            operands.append(self.operand(parser, mnemonic, 0))
            while scanner.take(","):
                operands.append(self.operand(parser, mnemonic, len(operands)))
        scanner.finish()
        return operands

    def operand(self, parser: Parser, mnemonic: TableMnemonic, position: i64) -> Operand:
        scanner = parser.scanner
        forms = [row.forms[position] for row in mnemonic.rows if position < len(row.forms)]
        start = scanner.index
        if any([form.takes_register for form in forms]):
            found = self.read_register(scanner)
            if found is not None:
                return found
            scanner.index = start
        word = scanner.word().lower()
        if word and any([form.knows(word) for form in forms]):
            return self.read_keyword(scanner, word)
        scanner.index = start
        return self.read_other(parser, scanner)

    def modifier_named(self, name: str) -> i64:
        names = self.machine.modifier_names
        if name not in names:
            raise AssemblyError(f"unknown or unsupported relocation specifier '{name}'")
        return names.index(name)

    def read_value(self, scanner: Scanner, modifier: i64) -> Operand:
        """A modified constant stays an expression: the field that it fills decides its meaning."""
        symbol, addend = split_addend(scanner.expression())
        operand = immediate(signed(addend))
        if symbol is not None or modifier:
            operand.kind, operand.symbol, operand.modifier = TARGET, symbol or Constant(0), modifier
        return operand
