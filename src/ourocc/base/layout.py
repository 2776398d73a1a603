"""What the front end knows about a target: sizes, alignments and formats."""

from typing import Final, final

from mypy_extensions import i64

WIDEST_BIT_INT: Final = 65535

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
        read_thread_pointer: str,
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
        self.read_thread_pointer = read_thread_pointer  # assembly, into %0
        self.has_segments = has_segments  # x86's __seg_fs and __seg_gs
        self.has_coherent_code_cache = has_coherent_code_cache
        self.wide_bit_int_alignment = wide_bit_int_alignment  # of a _BitInt past 64 bits
        self.memory_constraints = memory_constraints  # those in `asm` that `m` can stand for


def align_up(offset: int, alignment: int) -> int:
    return (offset + alignment - 1) & -alignment
