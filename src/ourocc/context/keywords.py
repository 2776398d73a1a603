"""The keywords. As terminals of the grammar, they follow the punctuators and the kinds of word."""

from typing import Final

from mypy_extensions import i64

from ourocc.base.language import Language
from ourocc.base.layout import DataLayout
from ourocc.preprocess import tokens as tok
from ourocc.preprocess.tokens import Words

# Storage classes and the like, which begin a declaration but no type name.
TYPEDEF: Final = 64
EXTERN: Final = 65
STATIC: Final = 66
AUTO: Final = 67
REGISTER: Final = 68
THREAD_LOCAL: Final = 69
CONSTEXPR: Final = 70
INLINE: Final = 71
NORETURN: Final = 72

# What may begin a type name.
ALIGNAS: Final = 73
ATTRIBUTE: Final = 74
CONST: Final = 75
VOLATILE: Final = 76
RESTRICT: Final = 77
ATOMIC: Final = 78
SEG_FS: Final = 79
SEG_GS: Final = 80
VOID: Final = 81
BOOL: Final = 82
CHAR: Final = 83
INT: Final = 84
FLOAT: Final = 85
DOUBLE: Final = 86
INT128: Final = 87
FLOAT_N: Final = 88
BIT_INT: Final = 89
AUTO_TYPE: Final = 90
SHORT: Final = 91
LONG: Final = 92
SIGNED: Final = 93
UNSIGNED: Final = 94
COMPLEX: Final = 95
STRUCT: Final = 96
UNION: Final = 97
ENUM: Final = 98
TYPEOF: Final = 99
TYPEOF_UNQUAL: Final = 100
REFUSED_TYPE: Final = 101

# Statements.
ASM: Final = 102
BREAK: Final = 103
CASE: Final = 104
CONTINUE: Final = 105
DEFAULT: Final = 106
DO: Final = 107
ELSE: Final = 108
FOR: Final = 109
GOTO: Final = 110
IF: Final = 111
LOCAL_LABEL: Final = 112
RETURN: Final = 113
STATIC_ASSERT: Final = 114
SWITCH: Final = 115
WHILE: Final = 116

# Expressions.
ALIGNOF: Final = 117
EXTENSION: Final = 118
FALSE: Final = 119
FUNCTION_NAME: Final = 120
GENERIC: Final = 121
GNU_ALIGNOF: Final = 122
IMAG: Final = 123
NULLPTR: Final = 124
REAL: Final = 125
SIZEOF: Final = 126
TRUE: Final = 127
COUNTOF: Final = 128

OPENMP: Final = 129  # a whole directive


def _reserve(words: Words, keyword: i64, spellings: str) -> None:
    for text in spellings.split():
        words.intern(tok.IDENTIFIER, text).terminal = keyword


def reserve_keywords(words: Words, language: Language, layout: DataLayout) -> None:
    _reserve(words, ALIGNAS, "_Alignas")
    _reserve(words, ALIGNOF, "_Alignof")
    _reserve(words, ASM, "__asm __asm__")
    _reserve(words, ATOMIC, "_Atomic")
    _reserve(words, ATTRIBUTE, "__attribute __attribute__")
    _reserve(words, AUTO, "auto")
    _reserve(words, AUTO_TYPE, "__auto_type")
    _reserve(words, BIT_INT, "_BitInt")
    _reserve(words, BOOL, "_Bool")
    _reserve(words, BREAK, "break")
    _reserve(words, CASE, "case")
    _reserve(words, CHAR, "char")
    _reserve(words, COMPLEX, "_Complex __complex __complex__")
    _reserve(words, CONST, "const __const __const__")
    _reserve(words, CONTINUE, "continue")
    _reserve(words, COUNTOF, "_Countof")
    _reserve(words, DEFAULT, "default")
    _reserve(words, DO, "do")
    _reserve(words, DOUBLE, "double")
    _reserve(words, ELSE, "else")
    _reserve(words, ENUM, "enum")
    _reserve(words, EXTENSION, "__extension__")
    _reserve(words, EXTERN, "extern")
    _reserve(words, FLOAT, "float")
    _reserve(words, FLOAT_N, "_Float16 _Float32 _Float64 _Float128 _Float32x _Float64x")
    _reserve(words, FOR, "for")
    _reserve(words, FUNCTION_NAME, "__func__ __FUNCTION__ __PRETTY_FUNCTION__")
    _reserve(words, GENERIC, "_Generic")
    _reserve(words, GNU_ALIGNOF, "__alignof __alignof__")
    _reserve(words, GOTO, "goto")
    _reserve(words, IF, "if")
    _reserve(words, IMAG, "__imag __imag__")
    _reserve(words, INLINE, "__inline __inline__")
    _reserve(words, INT, "int")
    _reserve(words, INT128, "__int128 __int128__")
    _reserve(words, LOCAL_LABEL, "__label__")
    _reserve(words, LONG, "long")
    _reserve(words, NORETURN, "_Noreturn")
    _reserve(words, REAL, "__real __real__")
    _reserve(words, REFUSED_TYPE, "_Decimal32 _Decimal64 _Decimal128 _Float128x _Imaginary")
    _reserve(words, REGISTER, "register")
    _reserve(words, RESTRICT, "__restrict __restrict__")
    _reserve(words, RETURN, "return")
    _reserve(words, SHORT, "short")
    _reserve(words, SIGNED, "signed __signed __signed__")
    _reserve(words, SIZEOF, "sizeof")
    _reserve(words, STATIC, "static")
    _reserve(words, STATIC_ASSERT, "_Static_assert")
    _reserve(words, STRUCT, "struct")
    _reserve(words, SWITCH, "switch")
    _reserve(words, THREAD_LOCAL, "_Thread_local __thread")
    _reserve(words, TYPEDEF, "typedef")
    _reserve(words, TYPEOF, "__typeof __typeof__")
    _reserve(words, TYPEOF_UNQUAL, "__typeof_unqual __typeof_unqual__")
    _reserve(words, UNION, "union")
    _reserve(words, UNSIGNED, "unsigned")
    _reserve(words, VOID, "void")
    _reserve(words, VOLATILE, "volatile __volatile __volatile__")
    _reserve(words, WHILE, "while")
    if layout.has_segments:
        _reserve(words, SEG_FS, "__seg_fs")
        _reserve(words, SEG_GS, "__seg_gs")
    if language.gnu and language.asm_keywords:
        _reserve(words, ASM, "asm")
        _reserve(words, INLINE, "inline")
        _reserve(words, TYPEOF, "typeof")
    if language.standard >= 1999:
        _reserve(words, INLINE, "inline")
        _reserve(words, RESTRICT, "restrict")
    if language.standard >= 2023:
        _reserve(words, ALIGNAS, "alignas")
        _reserve(words, ALIGNOF, "alignof")
        _reserve(words, BOOL, "bool")
        _reserve(words, CONSTEXPR, "constexpr")
        _reserve(words, FALSE, "false")
        _reserve(words, NULLPTR, "nullptr")
        _reserve(words, STATIC_ASSERT, "static_assert")
        _reserve(words, THREAD_LOCAL, "thread_local")
        _reserve(words, TRUE, "true")
        _reserve(words, TYPEOF, "typeof")
        _reserve(words, TYPEOF_UNQUAL, "typeof_unqual")
