"""The settings of the optimiser and the code generator."""

from typing import Final, final

from mypy_extensions import i64

# What the code must be able to link into.
FIXED_ADDRESS: Final = 0
PIE: Final = 1
SHARED_LIBRARY: Final = 2


@final
class Settings:
    def __init__(self) -> None:
        self.level: i64 = 0
        self.for_size = False
        self.relocation_model: i64 = PIE
        self.inline_functions = True
        self.tail_calls = True
        self.jump_tables = True
        self.keep_frame_pointer = False
        self.red_zone = True
        self.unwind_tables = True
        self.function_sections = False
        self.data_sections = False
        self.semantic_interposition = True
        self.features: set[str] = set()  # instruction-set extensions, by their -m names
        self.verify = False  # check the IR after each pass, and each register allocation
