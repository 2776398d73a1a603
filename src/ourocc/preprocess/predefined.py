"""The predefined macros that do not name a machine. They are those of GCC 12.2."""

from typing import Final

from ourocc import __version__
from ourocc.base.language import Language
from ourocc.base.layout import WIDEST_BIT_INT, DataLayout
from ourocc.base.settings import FIXED_ADDRESS, PIE, Settings

GCC_VERSION: Final = "12.2.0"

_FIXED: Final = {
    "__ATOMIC_ACQUIRE": "2",
    "__ATOMIC_ACQ_REL": "4",
    "__ATOMIC_CONSUME": "1",
    "__ATOMIC_RELAXED": "0",
    "__ATOMIC_RELEASE": "3",
    "__ATOMIC_SEQ_CST": "5",
    "__BIGGEST_ALIGNMENT__": "16",
    "__BYTE_ORDER__": "__ORDER_LITTLE_ENDIAN__",
    "__CHAR_BIT__": "8",
    "__ELF__": "1",
    "__FLOAT_WORD_ORDER__": "__ORDER_LITTLE_ENDIAN__",
    "__FLT_EVAL_METHOD_TS_18661_3__": "0",
    "__FLT_EVAL_METHOD__": "0",
    "__FLT_RADIX__": "2",
    "__GCC_ATOMIC_TEST_AND_SET_TRUEVAL": "1",
    "__GNUC_EXECUTION_CHARSET_NAME": '"UTF-8"',
    "__GNUC_WIDE_EXECUTION_CHARSET_NAME": '"UTF-32LE"',
    "__ORDER_BIG_ENDIAN__": "4321",
    "__ORDER_LITTLE_ENDIAN__": "1234",
    "__ORDER_PDP_ENDIAN__": "3412",
    "__PRAGMA_REDEFINE_EXTNAME": "1",
    "__REGISTER_PREFIX__": "",
    "__SIZEOF_DOUBLE__": "8",
    "__SIZEOF_FLOAT__": "4",
    "__SIZEOF_INT__": "4",
    "__SIZEOF_LONG_LONG__": "8",
    "__SIZEOF_SHORT__": "2",
    "__SIZEOF_WINT_T__": "4",
    "__USER_LABEL_PREFIX__": "",
    "__gnu_linux__": "1",
    "__linux": "1",
    "__linux__": "1",
    "__ourocc__": "1",
    "__unix": "1",
    "__unix__": "1",
}

_STANDARD_VERSIONS: Final = {
    1994: "199409L",
    1999: "199901L",
    2011: "201112L",
    2017: "201710L",
    2023: "202311L",
    2026: "202500L",
}

# By width: MANT_DIG DIG DECIMAL_DIG MIN_EXP MIN_10_EXP MAX_EXP MAX_10_EXP, then the values of
# MAX MIN EPSILON DENORM_MIN.
_FLOAT_FORMATS: Final = {
    16: "11 3 5 (-13) (-4) 16 4 6.5504e+4 6.103515625e-5 9.765625e-4 5.9604644775390625e-8",
    32: "24 6 9 (-125) (-37) 128 38 3.40282346638528859811704183484516925e+38"
    " 1.17549435082228750796873653722224568e-38 1.19209289550781250000000000000000000e-7"
    " 1.40129846432481707092372958328991613e-45",
    64: "53 15 17 (-1021) (-307) 1024 308 1.79769313486231570814527423731704357e+308"
    " 2.22507385850720138309023271733240406e-308 2.22044604925031308084726333618164062e-16"
    " 4.94065645841246544176568792868221372e-324",
    80: "64 18 21 (-16381) (-4931) 16384 4932 1.18973149535723176502126385303097021e+4932"
    " 3.36210314311209350626267781732175260e-4932 1.08420217248550443400745280086994171e-19"
    " 3.64519953188247460252840593361941982e-4951",
    128: "113 33 36 (-16381) (-4931) 16384 4932 1.18973149535723176508575932662800702e+4932"
    " 3.36210314311209350626267781732175260e-4932 1.92592994438723585305597794258492732e-34"
    " 6.47517511943802511092443895822764655e-4966",
}
_FLOAT_COUNTS: Final = "MANT_DIG DIG DECIMAL_DIG MIN_EXP MIN_10_EXP MAX_EXP MAX_10_EXP"
# By the level of stack protection.
_PROTECTORS: Final = (("", 0), ("_EXPLICIT", 4), ("", 1), ("_STRONG", 3), ("_ALL", 2))


def standard_macros(language: Language, is_assembly: bool) -> dict[str, str]:
    """The few that -undef leaves."""
    macros = {"__STDC__": "1", "__STDC_HOSTED__": str(int(language.hosted))}
    if is_assembly:
        macros["__ASSEMBLER__"] = "1"
        return macros
    if language.openmp:
        macros["_OPENMP"] = "201107"  # 3.1, the latest version that we have all of
    if language.standard in _STANDARD_VERSIONS:
        macros["__STDC_VERSION__"] = _STANDARD_VERSIONS[language.standard]
    if language.standard >= (1999 if language.gnu else 2011):
        macros["__STDC_UTF_16__"] = macros["__STDC_UTF_32__"] = "1"
    for value, name in enumerate(["NOT_FOUND", "FOUND", "EMPTY"]):
        macros[f"__STDC_EMBED_{name}__"] = str(value)
    return macros


def optimisation_macros(language: Language, settings: Settings) -> list[str]:
    """Those that `#pragma GCC optimize` can change."""
    is_exact = language.trapping_math or language.signed_zeros or language.math_errno
    pairs = [
        ("__ASSOCIATIVE_MATH__", language.may_reassociate()),
        ("__FAST_MATH__", language.unsafe_math and language.finite_math and not is_exact),
        ("__NO_MATH_ERRNO__", not language.math_errno),
        ("__NO_SIGNED_ZEROS__", not language.signed_zeros),
        ("__NO_TRAPPING_MATH__", not language.trapping_math),
        ("__RECIPROCAL_MATH__", language.reciprocal_math),
        ("__OPTIMIZE_SIZE__", settings.for_size),
        ("__OPTIMIZE__", settings.level > 0),
        ("__ROUNDING_MATH__", language.rounding_math),
        ("__SUPPORT_SNAN__", language.signalling_nans),
    ]
    return [name for name, holds in pairs if holds]


def gnu_macros(layout: DataLayout, language: Language, settings: Settings) -> dict[str, str]:
    macros = dict(_FIXED)
    major, minor, patch = GCC_VERSION.split(".")
    macros["__GNUC__"] = major
    macros["__GNUC_MINOR__"] = minor
    macros["__GNUC_PATCHLEVEL__"] = patch
    macros["__VERSION__"] = f'"{GCC_VERSION} compatible, ourocc {__version__}"'
    if settings.sanitisers:
        from ourocc.base.sanitisers import macros_of

        macros.update(dict.fromkeys(macros_of(settings.sanitisers), "1"))
    for name, holds in [
        ("linux", language.gnu),
        ("unix", language.gnu),
        ("_LP64", layout.pointer_size == 8),
        ("__LP64__", layout.pointer_size == 8),
        ("_ILP32", layout.pointer_size == 4),
        ("__ILP32__", layout.pointer_size == 4),
        ("__CHAR_UNSIGNED__", not layout.char_is_signed),
        ("__EXCEPTIONS", language.exceptions),
        ("__GCC_HAVE_DWARF2_CFI_ASM", settings.unwind_tables or settings.debug),
        ("__GNUC_GNU_INLINE__", language.gnu89_inline),
        ("__GNUC_STDC_INLINE__", not language.gnu89_inline),
        ("__NO_INLINE__", settings.level == 0 or not settings.inline_functions),
        ("__STRICT_ANSI__", not language.gnu),
    ]:
        if holds:
            macros[name] = "1"
    for name in optimisation_macros(language, settings):
        macros[name] = "1"
    is_exact = language.signed_zeros and not (language.finite_math or language.reciprocal_math)
    is_exact = (
        is_exact and not language.unsafe_math and (language.gnu or not language.may_contract())
    )
    macros["__FINITE_MATH_ONLY__"] = str(int(language.finite_math))
    macros["__GCC_IEC_559"] = "2" if is_exact else "0"
    macros["__GCC_IEC_559_COMPLEX"] = "2" if is_exact and not language.limited_complex else "0"
    if settings.stack_protector:
        name, number = _PROTECTORS[settings.stack_protector]
        macros[f"__SSP{name}__"] = str(number)
    if language.standard >= 2023:
        macros["__BITINT_MAXWIDTH__"] = str(WIDEST_BIT_INT)
    if settings.relocation_model != FIXED_ADDRESS:
        macros["__PIC__"] = macros["__pic__"] = "2"
    if settings.relocation_model == PIE:
        macros["__PIE__"] = macros["__pie__"] = "2"
    for name in "BOOL CHAR CHAR16_T CHAR32_T WCHAR_T SHORT INT LONG LLONG POINTER".split():
        is_always = layout.widest_exchange >= (8 if name == "LLONG" else 4)
        macros[f"__GCC_ATOMIC_{name}_LOCK_FREE"] = "2" if is_always else "1"
    for size in (1, 2, 4, 8):
        if size <= layout.widest_exchange:
            macros[f"__GCC_HAVE_SYNC_COMPARE_AND_SWAP_{size}"] = "1"
    _Integers(macros, layout).define_all(language)
    _define_floats(macros, layout)
    return macros


class _Integers:
    def __init__(self, macros: dict[str, str], layout: DataLayout) -> None:
        self.macros = macros
        self.layout = layout

    def define_all(self, language: Language) -> None:
        macros = self.macros
        is_wide = self.layout.pointer_size == 8
        word = "long" if is_wide else "int"
        widest = "long" if is_wide else "long long"
        for name in ["LONG", "POINTER", "PTRDIFF_T", "SIZE_T"]:
            macros[f"__SIZEOF_{name}__"] = str(self.layout.pointer_size)
        if is_wide:
            macros["__SIZEOF_INT128__"] = "16"
        for name, rank in [("SCHAR", "char"), ("SHRT", "short"), ("INT", "int")]:
            self.define_limits(name, rank, False)
        self.define_limits("LONG", "long", False)
        self.define_limits("LONG_LONG", "long long", False)
        for bits, rank in [(8, "char"), (16, "short"), (32, "int"), (64, widest)]:
            self.define_pair(f"INT{bits}", rank, True)
            self.define_pair(f"INT_LEAST{bits}", rank, False)
            self.define_pair(f"INT_FAST{bits}", word if bits in (16, 32) else rank, False)
        self.define_pair("INTMAX", widest, True)
        self.define_pair("INTPTR", word, False)
        self.define("PTRDIFF", word, False)
        self.define("SIZE", word, True)
        macros["__CHAR16_TYPE__"] = "short unsigned int"
        macros["__CHAR32_TYPE__"] = "unsigned int"
        macros["__SIZEOF_WCHAR_T__"] = "2" if language.short_wchar else "4"
        for name, rank, unsigned in [
            ("SIG_ATOMIC", "int", False),
            ("WINT", "int", True),
            (
                "WCHAR",
                "short" if language.short_wchar else "int" if is_wide else "long",
                language.short_wchar or not self.layout.wchar_is_signed,
            ),
        ]:
            self.define(name, rank, unsigned)
            minimum = "0" + _suffix(rank, True) if unsigned else f"(-__{name}_MAX__ - 1)"
            macros[f"__{name}_MIN__"] = minimum

    def define_pair(self, name: str, rank: str, has_constants: bool) -> None:
        for prefix in ["", "U"]:
            self.define(prefix + name, rank, prefix == "U")
            if has_constants:
                suffix = _suffix(rank, prefix == "U")
                self.macros[f"__{prefix}{name}_C(c)"] = f"c ## {suffix}" if suffix else "c"

    def define(self, name: str, rank: str, unsigned: bool) -> None:
        if rank == "char":
            spelling = "unsigned char" if unsigned else "signed char"
        else:
            spelling = (rank + (" unsigned int" if unsigned else " int")).removeprefix("int ")
        self.macros[f"__{name}_TYPE__"] = spelling
        self.define_limits(name, rank, unsigned)

    def define_limits(self, name: str, rank: str, unsigned: bool) -> None:
        sizes = {"char": 1, "short": 2, "int": 4, "long": self.layout.pointer_size, "long long": 8}
        size = sizes[rank]
        digits = ("0xff" if unsigned else "0x7f") + "ff" * (size - 1)
        self.macros[f"__{name}_MAX__"] = digits + _suffix(rank, unsigned)
        self.macros[f"__{name}_WIDTH__"] = str(8 * size)


def _suffix(rank: str, unsigned: bool) -> str:
    return ("U" if unsigned and rank not in ("char", "short") else "") + "L" * rank.count("long")


def _define_floats(macros: dict[str, str], layout: DataLayout) -> None:
    macros["__SIZEOF_LONG_DOUBLE__"] = str(layout.long_double_size)
    for name, bits, suffix in [
        ("FLT", 32, "F"),
        ("DBL", 64, ""),
        ("LDBL", int(layout.long_double_bits), "L"),
        ("FLT16", 16, "F16"),
        ("FLT32", 32, "F32"),
        ("FLT64", 64, "F64"),
        ("FLT128", 128, "F128"),
        ("FLT32X", 64, "F32x"),
        ("FLT64X", int(layout.long_double_bits), "F64x"),
    ]:
        fields = _FLOAT_FORMATS[bits].split()
        for index, count in enumerate(_FLOAT_COUNTS.split()):
            macros[f"__{name}_{count}__"] = fields[index]
        for index, limit in enumerate(["MAX", "MIN", "EPSILON", "DENORM_MIN"]):
            # An option can make a constant with no suffix a float.
            text = fields[index - 4] + (suffix or "L")
            macros[f"__{name}_{limit}__"] = text if suffix else f"((double){text})"
        macros[f"__{name}_NORM_MAX__"] = macros[f"__{name}_MAX__"]
        for trait in ["DENORM", "INFINITY", "QUIET_NAN"]:
            macros[f"__{name}_HAS_{trait}__"] = "1"
        macros[f"__{name}_IS_IEC_60559__"] = "2"
    macros["__DECIMAL_DIG__"] = macros["__LDBL_DECIMAL_DIG__"]
