"""What the front end knows about a target: sizes, alignments and formats."""

from typing import Final, final

from mypy_extensions import i64

# The shapes of `va_list`.
VA_LIST_POINTER: Final = 0
VA_LIST_X86_64: Final = 1
VA_LIST_AARCH64: Final = 2


@final
class DataLayout:
    """Every target is little-endian, with 2-byte short, 4-byte int and pointer-sized long."""

    def __init__(
        self,
        *,
        pointer_size: i64,
        eight_byte_alignment: i64,
        long_double_bits: i64,
        long_double_size: i64,
        long_double_alignment: i64,
        char_is_signed: bool,
        wchar_is_signed: bool,
        unnamed_bit_fields_align: bool,
        va_list: i64,
        save_float_state: str,
        restore_float_state: str,
        has_segments: bool = False,
        has_coherent_code_cache: bool = False,
        wide_bit_int_alignment: i64 = 16,
        largest_vector_alignment: i64 = 1 << 28,
        widest_exchange: i64 = 8,
        memory_constraints: str = "",
    ) -> None:
        self.pointer_size = pointer_size
        self.eight_byte_alignment = eight_byte_alignment  # of long long and double in a struct
        self.integer_vector_alignment: i64 = 8  # likewise, of a vector of integers in 8 bytes
        self.largest_vector_alignment = largest_vector_alignment
        self.widest_exchange = widest_exchange  # in bytes, of an atomic instruction
        self.long_double_bits = long_double_bits  # 80 or 128
        self.long_double_size = long_double_size
        self.long_double_alignment = long_double_alignment
        self.char_is_signed = char_is_signed
        self.wchar_is_signed = wchar_is_signed
        self.unnamed_bit_fields_align = unnamed_bit_fields_align
        self.va_list = va_list
        self.save_float_state = save_float_state  # assembly: see lower/float_state.py
        self.restore_float_state = restore_float_state
        self.has_segments = has_segments  # x86's __seg_fs and __seg_gs
        self.has_coherent_code_cache = has_coherent_code_cache
        self.wide_bit_int_alignment = wide_bit_int_alignment  # of a _BitInt past 64 bits
        self.memory_constraints = memory_constraints  # those in `asm` that `m` can stand for


def x86_64_layout() -> DataLayout:
    return DataLayout(
        pointer_size=8,
        eight_byte_alignment=8,
        long_double_bits=80,
        long_double_size=16,
        long_double_alignment=16,
        char_is_signed=True,
        wchar_is_signed=True,
        unnamed_bit_fields_align=False,
        va_list=VA_LIST_X86_64,
        save_float_state="fnstenv (%1); fldenv (%1); stmxcsr 28(%1)",
        restore_float_state="fldenv (%1); ldmxcsr 28(%1)",
        has_segments=True,
        has_coherent_code_cache=True,
        wide_bit_int_alignment=8,
        widest_exchange=16,
    )


def aarch64_layout() -> DataLayout:
    return DataLayout(
        pointer_size=8,
        eight_byte_alignment=8,
        long_double_bits=128,
        long_double_size=16,
        long_double_alignment=16,
        char_is_signed=False,
        wchar_is_signed=False,
        unnamed_bit_fields_align=True,
        va_list=VA_LIST_AARCH64,
        save_float_state="mrs %0, fpsr; str %0, [%1]",
        restore_float_state="ldr %0, [%1]; msr fpsr, %0",
        largest_vector_alignment=16,
        widest_exchange=16,
        memory_constraints="Ump Utv Q",
    )


def riscv64_layout() -> DataLayout:
    return DataLayout(
        pointer_size=8,
        eight_byte_alignment=8,
        long_double_bits=128,
        long_double_size=16,
        long_double_alignment=16,
        char_is_signed=False,
        wchar_is_signed=True,
        unnamed_bit_fields_align=False,
        va_list=VA_LIST_POINTER,
        save_float_state="frflags %0; sd %0, (%1)",
        restore_float_state="ld %0, (%1); fsflags %0",
        memory_constraints="A",
    )


def i686_layout() -> DataLayout:
    return DataLayout(
        pointer_size=4,
        eight_byte_alignment=4,
        long_double_bits=80,
        long_double_size=12,
        long_double_alignment=4,
        char_is_signed=True,
        wchar_is_signed=True,
        unnamed_bit_fields_align=False,
        va_list=VA_LIST_POINTER,
        save_float_state="fnstenv (%1); fldenv (%1)",
        restore_float_state="fldenv (%1)",
        has_segments=True,
        has_coherent_code_cache=True,
        wide_bit_int_alignment=4,
    )


def align_up(offset: int, alignment: int) -> int:
    return (offset + alignment - 1) & -alignment
