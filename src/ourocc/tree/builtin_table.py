"""Every builtin, one a line: its name without `__builtin_`, its type and its traits.

A type is `result:parameters` in the letters of `_type_of`. F, C and G make a family with a member
for each floating suffix, as `sin`, `sinf` and `sinl`; M, N, R and U one with `l` and `ll`.

- `library`: the C library has it, so it is a builtin under its bare name too; with `gnu`, only
  outside the strict ISO modes, and with `c94` to `c23` also in those from that standard on.
- `inline`: it becomes an operation, not a call. `special`: it has its own grammar or typing.
- `generic`: without a suffix it takes any floating type. `errno`: it is `const` but for `errno`.
- `x86`: no other target has it.
- Any other trait is an attribute, with its arguments after `=`.
"""

from __future__ import annotations

from typing import Final, final

from ourocc.base.language import Language
from ourocc.tree import types as ty
from ourocc.tree.basic_types import Types
from ourocc.tree.nodes import Attribute, IntegerConstant
from ourocc.tree.types import Signature, Type, function_returning, qualified

SPECIAL: Final = "special"

_TABLE: Final = """
FILE - special
FUNCTION - special
LINE - special
_Exit v:i library,c99,noreturn
__atomic_add_fetch - special
__atomic_always_lock_free - special
__atomic_and_fetch - special
__atomic_clear - special
__atomic_compare_exchange - special
__atomic_compare_exchange_n - special
__atomic_exchange - special
__atomic_exchange_n - special
__atomic_fetch_add - special
__atomic_fetch_and - special
__atomic_fetch_nand - special
__atomic_fetch_or - special
__atomic_fetch_sub - special
__atomic_fetch_xor - special
__atomic_is_lock_free - special
__atomic_load - special
__atomic_load_n - special
__atomic_nand_fetch - special
__atomic_or_fetch - special
__atomic_signal_fence - special
__atomic_store - special
__atomic_store_n - special
__atomic_sub_fetch - special
__atomic_test_and_set - special
__atomic_thread_fence - special
__atomic_xor_fetch - special
__clear_cache v:pp inline
__fprintf_chk i:piS. library,printf=3=4,nonnull=1=3
__memcpy_chk p:pPzz library,nonnull
__memmove_chk p:pPzz library,nonnull
__mempcpy_chk p:pPzz library,nonnull
__memset_chk p:pizz library,nonnull
__printf_chk i:iS. library,printf=2=3,nonnull=2
__snprintf_chk i:szizS. library,printf=5=6,nonnull=5
__sprintf_chk i:sizS. library,printf=4=5,nonnull=1=4
__stpcpy_chk s:sSz library,nonnull
__stpncpy_chk s:sSzz library,nonnull
__strcat_chk s:sSz library,nonnull
__strcpy_chk s:sSz library,nonnull
__strncat_chk s:sSzz library,nonnull
__strncpy_chk s:sSzz library,nonnull
__sync_add_and_fetch - special
__sync_and_and_fetch - special
__sync_bool_compare_and_swap - special
__sync_fetch_and_add - special
__sync_fetch_and_and - special
__sync_fetch_and_nand - special
__sync_fetch_and_or - special
__sync_fetch_and_sub - special
__sync_fetch_and_xor - special
__sync_lock_release - special
__sync_lock_test_and_set - special
__sync_nand_and_fetch - special
__sync_or_and_fetch - special
__sync_sub_and_fetch - special
__sync_synchronize - special
__sync_val_compare_and_swap - special
__sync_xor_and_fetch - special
__vfprintf_chk i:piSa library,printf=3=0,nonnull=1=3
__vprintf_chk i:iSa library,printf=2=0,nonnull=2
__vsnprintf_chk i:szizSa library,printf=5=0,nonnull=5
__vsprintf_chk i:sizSa library,printf=4=0,nonnull=1=4
_exit v:i library,gnu,noreturn
abort v: library,noreturn,cold
abs i:i library,inline
acos F:F library,errno
acosh F:F library,c99,errno
add_overflow - special
add_overflow_p - special
aligned_alloc p:zz library,c11,malloc,alloc_size=2
alloca p:z library,gnu,inline
alloca_with_align p:zz inline
alloca_with_align_and_max p:zzz inline
asin F:F library,errno
asinh F:F library,c99,errno
assoc_barrier - special
assume_aligned - special
atan F:F library,errno
atan2 F:FF library,errno
atanh F:F library,c99,errno
bcmp i:PPz library,gnu,pure,nonnull
bcopy v:Ppz library,gnu,nonnull
bswap128 W:W inline
bswap16 h:h inline
bswap32 u:u inline
bswap64 w:w inline
bzero v:pz library,gnu,nonnull
c23_va_start - special
cabs F:C library,c99,errno
cacos C:C library,c99,errno
cacosh C:C library,c99,errno
call_with_static_chain - special
calloc p:zz library,malloc,alloc_size=1=2
carg F:C library,c99,errno
casin C:C library,c99,errno
casinh C:C library,c99,errno
catan C:C library,c99,errno
catanh C:C library,c99,errno
cbrt F:F library,c99,errno
ccos C:C library,c99,errno
ccosh C:C library,c99,errno
ceil F:F library,const
cexp C:C library,c99,errno
choose_expr - special
cimag F:C library,c99,inline
classify_type - special
clear_padding - special
clog C:C library,c99,errno
clrsb i:M inline
clz i:N inline
complex - special
conj C:C library,c99,inline
constant_p - special
convertvector - special
copysign F:FF library,c99,inline
cos F:F library,errno
cosh F:F library,errno
cpow C:CC library,c99,errno
cproj C:C library,c99,errno
cpu_init i: inline,x86
cpu_is - special,x86
cpu_supports - special,x86
creal F:C library,c99,inline
csin C:C library,c99,errno
csinh C:C library,c99,errno
csqrt C:C library,c99,errno
ctan C:C library,c99,errno
ctanh C:C library,c99,errno
ctz i:N inline
drem F:FF library,gnu,errno
dwarf_cfa p: inline,x86
dynamic_object_size z:Pi inline
erf F:F library,c99,errno
erfc F:F library,c99,errno
execl i:SS. library,gnu,sentinel,nonnull=1
execle i:SS. library,gnu,sentinel=1,nonnull=1
execlp i:SS. library,gnu,sentinel,nonnull=1
execv i:SP library,gnu
execve i:SPP library,gnu
execvp i:SP library,gnu
exit v:i library,noreturn
exp F:F library,errno
exp10 F:F library,c23,errno
exp2 F:F library,c99,errno
expect l:ll inline
expect_with_probability l:lld inline
expm1 F:F library,c99,errno
extract_return_addr p:p inline
fabs F:F library,inline
fdim F:FF library,c99,errno
feclearexcept i:i library,c99
fegetround i: library,c99
feraiseexcept i:i library,c99
fesetround i:i library,c99
fetestexcept i:i library,c99
ffs i:M library,gnu,inline
finite i:F library,gnu,inline
floor F:F library,const
fma F:FFF library,c99,errno
fmax F:FF library,c99,const
fmin F:FF library,c99,const
fmod F:FF library,errno
fork i: library,gnu
fpclassify - special
fprintf i:pS. library,printf=2=3,nonnull=1=2
fprintf_unlocked i:pS. library,gnu,printf=2=3,nonnull=1=2
fputc i:ip library,nonnull
fputc_unlocked i:ip library,gnu,nonnull
fputs i:Sp library,nonnull
fputs_unlocked i:Sp library,gnu,nonnull
frame_address p:u inline
free v:p library
frexp F:FI library
frob_return_addr p:p inline
fscanf i:pS. library,scanf=2=3,nonnull=1=2
fwrite z:Pzzp library,nonnull
fwrite_unlocked z:Pzzp library,gnu,nonnull
gamma F:F library,gnu,errno
has_attribute - special
huge_val F: inline
hypot F:FF library,c99,errno
ia32_aesdec128 8:88 inline,x86
ia32_aesdeclast128 8:88 inline,x86
ia32_aesenc128 8:88 inline,x86
ia32_aesenclast128 8:88 inline,x86
ia32_crc32di w:ww inline,x86
ia32_crc32hi u:uh inline,x86
ia32_crc32qi u:uB inline,x86
ia32_crc32si u:uu inline,x86
ia32_cvtdq2pd 9:4 inline,x86
ia32_cvtdq2ps 5:4 inline,x86
ia32_cvtpd2dq 4:9 inline,x86
ia32_cvtpd2ps 5:9 inline,x86
ia32_cvtps2dq 4:5 inline,x86
ia32_cvtps2pd 9:5 inline,x86
ia32_cvttpd2dq 4:9 inline,x86
ia32_cvttps2dq 4:5 inline,x86
ia32_lfence v: inline,x86
ia32_maxpd 9:99 inline,x86
ia32_maxps 5:55 inline,x86
ia32_mfence v: inline,x86
ia32_minpd 9:99 inline,x86
ia32_minps 5:55 inline,x86
ia32_movmskpd i:9 inline,x86
ia32_movmskps i:5 inline,x86
ia32_pause v: inline,x86
ia32_pclmulqdq128 8:88i inline,x86
ia32_pdep_di w:ww inline,x86
ia32_pdep_si u:uu inline,x86
ia32_pext_di w:ww inline,x86
ia32_pext_si u:uu inline,x86
ia32_pmovmskb128 i:1 inline,x86
ia32_pshufb128 1:11 inline,x86
ia32_pshufd 4:4i inline,x86
ia32_rcpps 5:5 inline,x86
ia32_rdtsc w: inline,x86
ia32_rsqrtps 5:5 inline,x86
ia32_sfence v: inline,x86
ia32_shufps 5:55i inline,x86
ia32_sqrtpd 9:9 inline,x86
ia32_sqrtps 5:5 inline,x86
ilogb i:F library,c99,errno
imaxabs j:j library,c99,inline
index s:Si library,gnu,pure,nonnull
inf F: inline
isalnum i:i library,pure
isalpha i:i library,pure
isascii i:i library,gnu,const
isblank i:i library,c99,pure
iscntrl i:i library,pure
isdigit i:i library,pure
isfinite - special
isgraph i:i library,pure
isgreater - special
isgreaterequal - special
isinf i:F library,generic,inline
isinf_sign - special
isless - special
islessequal - special
islessgreater - special
islower i:i library,pure
isnan i:F library,generic,inline
isnormal - special
isprint i:i library,pure
ispunct i:i library,pure
isspace i:i library,pure
isunordered - special
isupper i:i library,pure
iswalnum i:u library,c94,pure
iswalpha i:u library,c94,pure
iswblank i:u library,c99,pure
iswcntrl i:u library,c94,pure
iswdigit i:u library,c94,pure
iswgraph i:u library,c94,pure
iswlower i:u library,c94,pure
iswprint i:u library,c94,pure
iswpunct i:u library,c94,pure
iswspace i:u library,c94,pure
iswupper i:u library,c94,pure
iswxdigit i:u library,c94,pure
isxdigit i:i library,pure
j0 F:F library,gnu,errno
j1 F:F library,gnu,errno
jn F:iF library,gnu,errno
labs l:l library,inline
ldexp F:Fi library,errno
lgamma F:F library,c99,errno
llabs q:q library,c99,inline
llrint q:F library,c99,errno
llround q:F library,c99,errno
log F:F library,errno
log10 F:F library,errno
log1p F:F library,c99,errno
log2 F:F library,c99,errno
logb F:F library,c99,errno
longjmp v:pi inline
lrint l:F library,c99,errno
lround l:F library,c99,errno
malloc p:z library,malloc,alloc_size=1
memchr p:Piz library,pure,nonnull
memcmp i:PPz library,pure,nonnull
memcpy p:pPz library,nonnull
memmove p:pPz library,nonnull
mempcpy p:pPz library,gnu,nonnull
memset p:piz library,nonnull
modf F:FG library
mul_overflow - special
mul_overflow_p - special
nan F:S library,c99,pure,nonnull
nans F:S inline,nonnull
nearbyint F:F library,c99,pure
nextafter F:FF library,c99,errno
nexttoward F:Fx library,c99,errno
object_size z:Pi inline
offsetof - special
parity i:N inline
popcount i:N inline
posix_memalign i:pzz library,gnu,nonnull
pow F:FF library,errno
pow10 F:F library,gnu,errno
powi F:Fi inline
prefetch v:P. inline
printf i:S. library,printf=1=2,nonnull=1
printf_unlocked i:S. library,gnu,printf=1=2,nonnull=1
putc i:ip library,nonnull
putc_unlocked i:ip library,gnu,nonnull
putchar i:i library
putchar_unlocked i:i library,gnu
puts i:S library,nonnull
puts_unlocked i:S library,gnu,nonnull
realloc p:pz library,alloc_size=2
remainder F:FF library,c99,errno
remquo F:FFI library,c99
return_address p:u inline
rindex s:Si library,gnu,pure,nonnull
rint F:F library,c99,pure
round F:F library,c99,const
roundeven F:F library,c23,const
sadd_overflow b:MMR inline,nonnull
scalb F:FF library,gnu,errno
scalbln F:Fl library,c99,errno
scalbn F:Fi library,c99,errno
scanf i:S. library,scanf=1=2,nonnull=1
setjmp i:p inline
shuffle - special
shufflevector - special
signbit i:F library,generic,inline
significand F:F library,gnu,errno
sin F:F library,errno
sincos v:FGG library,gnu
sinh F:F library,errno
smul_overflow b:MMR inline,nonnull
snprintf i:szS. library,c99,printf=3=4,nonnull=3
sprintf i:sS. library,printf=2=3,nonnull=1=2
sqrt F:F library,errno
sscanf i:SS. library,scanf=2=3,nonnull=1=2
ssub_overflow b:MMR inline,nonnull
stack_restore v:p inline
stack_save p: inline
stpcpy s:sS library,gnu,nonnull
stpncpy s:sSz library,gnu,nonnull
strcasecmp i:SS library,gnu,pure,nonnull
strcat s:sS library,nonnull
strchr s:Si library,pure,nonnull
strcmp i:SS library,pure,nonnull
strcpy s:sS library,nonnull
strcspn z:SS library,pure,nonnull
strdup s:S library,c23,malloc,nonnull
strfmon l:szS. library,gnu,strfmon=3=4,nonnull=1=3
strftime z:szSP library,strftime=3=0,nonnull
strlen z:S library,pure,nonnull
strncasecmp i:SSz library,gnu,pure,nonnull
strncat s:sSz library,nonnull
strncmp i:SSz library,pure,nonnull
strncpy s:sSz library,nonnull
strndup s:Sz library,c23,malloc,nonnull
strnlen z:Sz library,gnu,pure,nonnull
strpbrk s:SS library,pure,nonnull
strrchr s:Si library,pure,nonnull
strspn z:SS library,pure,nonnull
strstr s:SS library,pure,nonnull
sub_overflow - special
sub_overflow_p - special
tan F:F library,errno
tanh F:F library,errno
tgamma F:F library,c99,errno
tgmath - special
thread_pointer p: inline
toascii i:i library,gnu,const
tolower i:i library,pure
toupper i:i library,pure
towlower u:u library,c94,pure
towupper u:u library,c94,pure
trap v: inline
trunc F:F library,c99,const
types_compatible_p - special
uadd_overflow b:NNU inline,nonnull
umul_overflow b:NNU inline,nonnull
unreachable v: inline
unwind_init v: inline
usub_overflow b:NNU inline,nonnull
va_arg - special
va_arg_pack i: inline
va_arg_pack_len i: inline
va_copy - special
va_end - special
va_start - special
vfprintf i:pSa library,printf=2=0,nonnull=1=2
vfscanf i:pSa library,c99,scanf=2=0,nonnull=1=2
vprintf i:Sa library,printf=1=0,nonnull=1
vscanf i:Sa library,c99,scanf=1=0,nonnull=1
vsnprintf i:szSa library,c99,printf=3=0,nonnull=3
vsprintf i:sSa library,printf=2=0,nonnull=1=2
vsscanf i:SSa library,c99,scanf=2=0,nonnull=1=2
y0 F:F library,gnu,errno
y1 F:F library,gnu,errno
yn F:iF library,gnu,errno
"""

_STANDARDS: Final = {"c94": 1994, "c99": 1999, "c11": 2011, "c23": 2023}
_FLOAT_SUFFIXES: Final = ("f", "l", "f16", "f32", "f64", "f128", "f32x", "f64x", "q")
_INTEGER_SUFFIXES: Final = ("l", "ll", "imax")


@final
class Builtin:
    def __init__(self, line: str, suffix: str) -> None:
        self.name, self.letters, traits = line.split()
        self.traits = traits.split(",")
        self.suffix = suffix
        years = [_STANDARDS.get(trait, 0) for trait in self.traits]
        self.first_standard = max([1999 if suffix else 1989, *years])
        if "generic" in self.traits and not suffix:
            self.traits.append(SPECIAL)

    def has(self, trait: str) -> bool:
        return trait in self.traits

    def type(self, types: Types) -> Type:
        result, _, letters = self.letters.partition(":")
        parameters = [self._type_of(types, letter) for letter in letters.rstrip(".")]
        signature = Signature(parameters, True, letters.endswith("."))
        return function_returning(self._type_of(types, result), signature)

    def _type_of(self, types: Types, letter: str) -> Type:
        if letter in "FCG":
            real = types.float_of_suffix(self.suffix) or types.double
            return (
                real
                if letter == "F"
                else types.complex_of(real)
                if letter == "C"
                else types.pointer_to(real)
            )
        if letter in "MNRU":
            whole = (
                types.long
                if self.suffix == "l"
                else types.long_long
                if self.suffix
                else types.integer
            )
            whole = types.with_sign(whole, letter in "NU")
            return whole if letter in "MN" else types.pointer_to(whole)
        if letter in "pPsSI":
            target = (
                types.void if letter in "pP" else types.integer if letter == "I" else types.char
            )
            return types.pointer_to(qualified(target, ty.CONST if letter in "PS" else 0))
        if letter in "14589":  # vectors of 16 bytes
            lanes = [types.char, types.integer, types.single, types.long_long, types.double]
            lane = lanes["14589".index(letter)]
            return types.vector_of(lane, 16 // lane.size)
        if letter == "a":
            return (
                types.pointer_to(types.va_list.base)
                if types.va_list.kind == ty.ARRAY
                else types.va_list
            )
        if letter in "BhwWj":
            return types.integer_of_size([1, 2, 8, 16, 8]["BhwWj".index(letter)], letter != "j")
        integers = [
            types.boolean,
            types.integer,
            types.unsigned,
            types.long,
            types.long_long,
            types.size_t,
        ]
        return [types.void, types.double, types.long_double, *integers]["vdxbiulqz".index(letter)]

    def attributes(self, types: Types) -> list[Attribute] | None:
        attributes: list[Attribute] = []
        for trait in self.traits:
            name, *numbers = trait.split("=")
            is_ours = name in ("errno", "generic", "gnu", "inline", "library", "x86")
            if not is_ours and name not in _STANDARDS:
                is_format = name in ("printf", "scanf", "strfmon", "strftime")
                attribute = Attribute("format" if is_format else name, 0)
                attribute.identifier = name
                attribute.arguments = [IntegerConstant(types.integer, 0, int(n)) for n in numbers]
                attributes.append(attribute)
        return attributes or None


_lines: Final[dict[str, str]] = {}
_builtins: Final[dict[str, Builtin]] = {}  # those that have been asked for


def _line_of(name: str) -> str:
    if not _lines:
        _lines.update({line.partition(" ")[0]: line for line in _TABLE.splitlines()})
    return _lines.get(name, "")


def _in_family(name: str) -> Builtin | None:
    stem, overflow, _ = name.partition("_overflow")
    if name.startswith(("__sync_", "__atomic_")) and name[-1].isdigit():
        line = _line_of(name.rpartition("_")[0] + "_n") or _line_of(name.rpartition("_")[0])
        return Builtin(line, "") if line else None
    if stem[-1:] not in "flqx2468":
        return None
    for suffix in _FLOAT_SUFFIXES + _INTEGER_SUFFIXES[1:]:
        line = _line_of(stem.removesuffix(suffix) + overflow) if stem.endswith(suffix) else ""
        if line:
            letters = line.split()[1]
            if suffix in _FLOAT_SUFFIXES and ("F" in letters or "C" in letters):
                return Builtin(line, suffix)
            if suffix in _INTEGER_SUFFIXES and ("M" in letters or "N" in letters):
                return Builtin(line, suffix)
    return None


def find_builtin(name: str, language: Language) -> Builtin | None:
    bare = name.removeprefix("__builtin_")
    is_atomic = name.startswith(("__sync_", "__atomic_"))
    is_reserved = is_atomic or len(bare) != len(name)
    if not bare or not (
        is_reserved or (language.builtins and name not in language.disabled_builtins)
    ):
        return None
    builtin = _builtins.get(bare)
    if builtin is None:
        line = _line_of(bare)
        builtin = Builtin(line, "") if line else _in_family(bare)
        if builtin is not None:
            _builtins[bare] = builtin
    if builtin is None or is_reserved:
        return builtin
    is_iso = not builtin.has("gnu") and not builtin.has("generic") and len(builtin.suffix) <= 1
    is_iso = is_iso and language.standard >= builtin.first_standard
    return (
        builtin
        if builtin.has("library") and builtin.suffix != "q" and (is_iso or language.gnu)
        else None
    )


def only_sets_errno(name: str) -> bool:
    """Whether the builtin of this name in the table would otherwise be `const`."""
    return "errno" in _line_of(name)


def is_pure_intrinsic(name: str) -> bool:
    effects = (
        "alloca",
        "atomic",
        "clear_",
        "__clear",
        "longjmp",
        "prefetch",
        "setjmp",
        "stack_",
        "cpu_",
        "ia32_",
        "trap",
        "unreachable",
        "va_",
    )
    return not name.startswith(effects) and not name.endswith("_overflow")
