"""What DWARF 5 numbers in one way, and GNU's extensions to DWARF 4 in another."""

from typing import final


@final
class Dialect:
    def __init__(self, version: int) -> None:
        is_standard = version >= 5
        self.call_site = 0x48 if is_standard else 0x4109  # a tag, as is the next
        self.parameter = 0x49 if is_standard else 0x410A
        self.return_pc = 0x7D if is_standard else 0x11  # attributes
        self.origin = 0x7F if is_standard else 0x31
        self.value = 0x7E if is_standard else 0x2111
        self.target = 0x83 if is_standard else 0x2113
        self.tail_call = 0x82 if is_standard else 0x2115
        self.all_tail_calls = 0x7C if is_standard else 0x2116
        self.macros = 0x79 if is_standard else 0x2119
        self.entry_value = 0xA3 if is_standard else 0xF3  # an operation
