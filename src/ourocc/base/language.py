"""The settings that change what C means."""

from typing import final

from mypy_extensions import i64, mypyc_attr


@final
@mypyc_attr(serializable=True)
class Language:
    def __init__(self) -> None:
        self.standard: i64 = 2017  # 1989, 1994, 1999, 2011, 2017 or 2023
        self.gnu = True
        self.hosted = True
        self.builtins = True  # whether `memcpy` and the like mean what the C library says
        self.disabled_builtins: set[str] = set()
        self.gnu89_inline = False
        self.common = False
        self.short_wchar = False
        self.short_enums = False
        self.strict_aliasing = True
        self.signed_overflow_wraps = False
        self.default_visibility = "default"
        self.asm_keywords = True  # whether `asm`, `inline` and `typeof` are GNU C's keywords
        self.lax_vector_conversions = False
        self.ms_extensions = False  # a tagged struct may be an anonymous member
        self.plan9_extensions = False  # a pointer converts to one to an anonymous member
        self.ms_bit_fields = False  # as if by the attribute `ms_struct`
        self.usual_convention = "cdecl"  # the attribute that changes nothing on i686
        self.big_endian_records = False
        self.execution_charset = ""  # of literals with no prefix; UTF-8 if empty
        self.float_constants = False  # one with no suffix is a `float`
        self.inline_atomics = True
        self.openmp = False
        self.strict_flexible_arrays: i64 = 0  # as in -fstrict-flex-arrays=
        self.struct_packing: i64 = 0  # as if by `#pragma pack`
        self.math_errno = True
        self.trapping_math = True  # a program may test the floating-point exceptions
        self.signed_zeros = True
        self.finite_math = False
        self.associative_math = False
        self.reciprocal_math = False
        self.unsafe_math = False  # library functions may be replaced by what is only as near
        self.limited_complex = False  # products and quotients are by the plain formulae
        self.contraction = ""  # "fast", "on" or "off"; empty leaves it to the dialect
        self.rounding_math = False  # the rounding mode may change
        self.signalling_nans = False
        self.excess_precision = ""  # "fast" or "standard"; empty leaves it to the dialect
        self.signed_bit_fields = True  # whether a plain `int` one is
        self.signed_overflow_traps = False
        self.exceptions = False  # whether a call may unwind through C's frames
        self.traps_unwind = False  # whether a fault's signal handler may, too
        self.instruments_functions = False
        self.is_whole_program = False
        self.keeps_idents = True
        self.keeps_inline_functions = False
        self.keeps_unused_statics = False  # functions, that is
        self.keeps_order = False  # of the file's definitions and `asm`, used or not
        self.automatic_fill = "uninitialized"  # or "zero" or "pattern"

    def has_gnu89_inline(self) -> bool:
        return self.gnu89_inline or self.standard < 1999

    def may_reassociate(self) -> bool:
        return self.associative_math and not self.signed_zeros and not self.trapping_math

    def may_contract(self) -> bool:
        """As in GCC 12, `on` is `off`."""
        return self.contraction == "fast" if self.contraction else self.gnu or self.unsafe_math

    def copy(self) -> "Language":
        from copy import copy

        return copy(self)
