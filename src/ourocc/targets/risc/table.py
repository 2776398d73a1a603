"""An instruction table: it serves the encoder, the text parser and the allocator.

Its text has three kinds of line, and comments after `#`:

    [lse]                     the feature that the rows below need; `[]` is none
    R: ={R}@0 {R}@5 {R}@16    forms; what comes before the colon names their variations
      udiv=1ac00800 ...       the mnemonics that take those forms, with their opcodes

A variation fills in the braces, and flips bits of the opcode. `<name>` in a mnemonic stands for
each of a set of suffixes, which flip bits too. The first row that fits is taken. Forms are:

    x@5                       a register of a class, at a bit; `=` is written, `+` read as well
    ^0  ^0+1                  the register of operand 0, or the one after it
    u(11:0@10)  #4            a number, as forms.Number describes
    low12                     a named field: a number, or a symbol for the linker
    [xsp@5,low12]             memory; `!` after it writes the base back
    cond@12  shift@22:u(...)  one of a set of keywords, perhaps with an amount
    form?  form?7000          it may be left out, for these bits

A row is made from its text only when its mnemonic is first used.
"""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from ourocc.asm.instructions import READ, WRITE, Mnemonic, Operand
from ourocc.targets.risc.forms import NO_FIT, Form, Keywords, Memory, Number, RegisterForm, Tied

WRITES_BACK: Final = 1  # a memory operand's variant
NO_NUMBER: Final = "uz(0@0)<1"  # for a field that takes only a symbol
_ALL_READ: Final = 0x555


@final
class Field:
    """Bits of an instruction that a symbol can fill. A relocation type of 0 stands for none:
    the assembler must then know the value by the end of the file.
    """

    def __init__(self, number: str, is_relative: bool, relocations: dict[int, int]) -> None:
        self.number = number
        self.is_relative = is_relative
        self.relocations = relocations  # by modifier
        self.made: Number | None = None

    def encoder(self) -> Number:
        made = self.made
        if made is None:
            made = self.made = Number(self.number)
        return made


@final
class Row:
    def __init__(self, forms: list[Form], opcode: i64, feature: str) -> None:
        self.forms = forms
        self.opcode = opcode
        self.feature = feature

    def encode(self, operands: list[Operand]) -> i64:
        count: i64 = len(operands)
        if count > len(self.forms):
            return NO_FIT
        word = self.opcode
        index: i64 = 0
        for form in self.forms:
            bits = form.bits(operands[index], operands) if index < count else form.default
            if bits < 0:
                return NO_FIT
            word |= bits
            index += 1
        return word


@final
class _Group:
    def __init__(self, heading: str, feature: str) -> None:
        self.heading = heading
        self.feature = feature


@final
class TableMnemonic(Mnemonic):
    def __init__(self, name: str, rows: list[Row]) -> None:
        super().__init__(name)
        self.rows = rows
        self.role_bits: i64 = _ALL_READ
        for index, form in enumerate(rows[0].forms if rows else []):
            self.role_bits ^= (READ ^ form.role) << 2 * index

    def roles(self, operand_count: i64) -> i64:
        """Those of its first row."""
        return self.role_bits

    def accepts(self, operands: list[Operand]) -> bool:
        return any([row.encode(operands) >= 0 for row in self.rows])


class Table:
    """Its caches only grow, and by entries that never change, so compilations may share one."""

    def __init__(self, text: str, fields: dict[str, Field]) -> None:
        self.field_names = ["", *fields]
        self.fields = fields
        self.mnemonics: dict[str, TableMnemonic] = {}
        self.forms: dict[str, Form] = {}
        self.text = text
        self.index: dict[str, list[tuple[_Group, int]]] | None = None

    # What a target supplies

    def variations(self, name: str, opcode: int) -> list[tuple[dict[str, str], int]]:
        raise NotImplementedError

    def register_form(self, name: str, places: i64) -> RegisterForm | None:
        raise NotImplementedError

    def keywords(self, name: str) -> dict[str, int]:
        """A set of keywords, or of suffixes, with the bits of each."""
        raise NotImplementedError

    def special_form(self, text: str) -> Form | None:
        """A form that needs code of its own."""
        return None

    # The rest

    def entries(self) -> dict[str, list[tuple[_Group, int]]]:
        if self.index is not None:
            return self.index
        index: dict[str, list[tuple[_Group, int]]] = {}
        group = _Group("", "")
        for line in self.text.splitlines():
            if line.startswith("["):
                group = _Group("", line[1:-1])
            elif line.startswith(" "):
                for entry in line.split():
                    name, _, opcode = entry.partition("=")
                    self.enter(index, name, group, int(opcode, 16))
            elif line and line[0] != "#":
                group = _Group(line, group.feature)
        self.index = index
        return index

    def enter(
        self, index: dict[str, list[tuple[_Group, int]]], name: str, group: _Group, opcode: int
    ) -> None:
        if "<" not in name:
            index.setdefault(name, []).append((group, opcode))
            return
        before, _, rest = name.partition("<")
        inside, _, after = rest.partition(">")
        for suffix, bits in self.keywords(inside).items():
            self.enter(index, before + suffix + after, group, opcode ^ bits)

    def mnemonic(self, name: str) -> TableMnemonic:
        """One with no rows if the table has no such name."""
        found = self.mnemonics.get(name)
        if found is None:
            rows: list[Row] = []
            for group, opcode in self.entries().get(name, []):
                rows += self.rows_of(group, opcode)
            found = TableMnemonic(name, rows)
            if rows:
                self.mnemonics[name] = found
        return found

    def rows_of(self, group: _Group, opcode: int) -> list[Row]:
        variation, _, text = group.heading.partition(":")
        plain: dict[str, str] = {}
        rows: list[Row] = []
        for names, bits in self.variations(variation, opcode) if variation else [(plain, 0)]:
            forms = [self.form(each) for each in text.format_map(names).split()]
            rows.append(Row(forms, opcode ^ bits, group.feature))
        return rows

    def form(self, text: str) -> Form:
        form = self.forms.get(text)
        if form is None:
            plain, optional, default = text.lstrip("=+").partition("?")
            form = self.special_form(plain) or self.new_form(plain)
            form.role = WRITE if text[0] == "=" else READ | WRITE if text[0] == "+" else READ
            if optional:
                form.default = int(default or "0", 16)
            self.forms[text] = form
        return form

    def new_form(self, text: str) -> Form:
        if text[0] == "^":
            return Tied(int(text[1]), int(text[2:] or "0"))
        if text[0] == "[":
            base, _, offset = text.rstrip("!")[1:-1].partition(",")
            register = self.new_form(base)
            assert isinstance(register, RegisterForm)
            return Memory(register, self.number(offset or "#0"), WRITES_BACK * (text[-1] == "!"))
        name, _, rest = text.partition("@")
        if text[0] == "#" or "(" in name or name in self.fields:
            return self.number(text)
        where, _, amount = rest.partition(":")
        places = [int(place) for place in where.split("@") if place]
        found = self.register_form(name, sum([1 << place for place in places]))
        if found is not None:
            found.lane = Number(amount) if amount else None
            return found
        return Keywords(self.keywords(name), sum(places), Number(amount) if amount else None)

    def number(self, text: str) -> Number:
        field = self.fields.get(text)
        if field is None:
            return Number(text)
        number = Number(field.number)
        number.field, number.modifiers = self.field_names.index(text), field.relocations
        return number


def numbered(words: str) -> dict[str, int]:
    """Each word's value is its position, or what follows `=`, in hexadecimal; `-` skips one."""
    values: dict[str, int] = {}
    for position, word in enumerate(words.split()):
        name, _, value = word.partition("=")
        if name != "-":
            values[name] = int(value, 16) if value else position
    return values
