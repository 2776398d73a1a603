"""The intrinsics that are no single instruction in the usual order."""

import itertools

from avx512.families import LENGTHS, Vector
from avx512.macros import IMMEDIATE, INTEGERS, POINTER, Header, Parameter, Statement, declarations

_INTEGER_PREDICATES = {"eq": 0, "lt": 1, "le": 2, "neq": 4, "ge": 5, "gt": 6}
_FLOAT_PREDICATES = {"eq": 0, "lt": 1, "le": 2, "unord": 3, "neq": 4, "nlt": 5, "nle": 6, "ord": 7}


def add_composites(header: Header) -> None:
    for lane, length in itertools.product("bwdqSD", LENGTHS):
        vector = Vector(lane, length)
        _comparisons(header, vector)
        _blend(header, vector)
        _whole_moves(header, vector)
        _splats(header, vector)
        if vector.bits >= 32:
            _block_broadcasts(header, vector)
            for index_bits in (32, 64):
                _gathers(header, vector, index_bits)
        if length == 512:
            _sets(header, vector)
            if vector.bits >= 32:
                _reductions(header, vector)
    for bits in (8, 16, 32, 64):
        _mask_operations(header, bits)


def _mask_operations(header: Header, bits: int) -> None:
    mask, word = f"__mmask{bits}", "u64" if bits == 64 else "u32"
    operators = {"add": "a + b", "and": "a & b", "andn": "~a & b", "or": "a | b", "xor": "a ^ b"}
    for verb, text in {**operators, "xnor": "~(a ^ b)"}.items():
        call = f"__OF_MASKS({mask}, {mask}, {_on_locals(text)}, a, b)"
        header.expression(f"_k{verb}_mask{bits}", "a, b", call)
    for verb, zero, carry in (("ortest", "a | b", "~(a | b)"), ("test", "a & b", "~a & b")):
        zero, carry = _on_locals(zero), _on_locals(carry)
        call = f"__TEST_MASKS({mask}, {zero}, {carry}, __VA_ARGS__)"
        header.expression(f"_k{verb}_mask{bits}_u8", "...", call)
        for flag, text in (("z", zero), ("c", carry)):
            call = f"__OF_MASKS({mask}, unsigned char, ({mask})({text}) == 0, a, b)"
            header.expression(f"_k{verb}{flag}_mask{bits}_u8", "a, b", call)
    header.expression(f"_knot_mask{bits}", "a", f"(({mask})~({mask})(a))")
    header.expression(f"_kshiftli_mask{bits}", "a, n", f"__SHIFT_MASK({mask}, <<, a, n)")
    header.expression(f"_kshiftri_mask{bits}", "a, n", f"__SHIFT_MASK({mask}, >>, a, n)")
    header.expression(f"_cvtmask{bits}_{word}", "a", f"(({INTEGERS[word]})({mask})(a))")
    header.expression(f"_cvt{word}_mask{bits}", "a", f"(({mask})(a))")
    header.expression(f"_load_mask{bits}", "p", f"__LOAD({mask}, {mask}, p)")
    header.expression(f"_store_mask{bits}", "p, a", f"__STORE({mask}, p, a)")


def _on_locals(text: str) -> str:
    return text.replace("a", "__z_a").replace("b", "__z_b")


def _comparisons(header: Header, vector: Vector) -> None:
    is_float = vector.lane in "SD"
    if is_float and vector.length < 512:
        return
    suffixes = [vector.suffix] if is_float else [vector.suffix, f"epu{vector.bits}"]
    predicates = _FLOAT_PREDICATES if is_float else _INTEGER_PREDICATES
    for suffix, form, (word, code) in itertools.product(
        suffixes, ("", "mask_"), predicates.items()
    ):
        stem = f"{vector.prefix}{form}cmp"
        listed = "k,a,b" if form else "a,b"
        call = f"{stem}_{suffix}_mask({listed},{code})"
        header.expression(f"{stem}{word}_{suffix}_mask", listed, call)


def _blend(header: Header, vector: Vector) -> None:
    a, b, result = [Parameter(name, vector.type()) for name in "abr"]
    instruction = vector.spell("vblendmp@" if vector.lane in "SD" else "vpblendm@")
    statement = Statement(instruction, [a, b], result, vector.mask)
    header.instruction(f"{vector.prefix}mask_blend_{vector.suffix}", [vector.mask, a, b], statement)


def _whole_moves(header: Header, vector: Vector) -> None:
    if vector.lane in "SD" and vector.length < 512:
        return
    is_whole = (vector.lane, vector.length) == ("d", 512)
    for suffix, loose in itertools.product([vector.suffix] + ["si512"] * is_whole, ("u", "")):
        if loose or vector.bits >= 32:
            type = vector.type() + "_u" * len(loose)
            load, store = [f"{vector.prefix}{verb}{loose}_{suffix}" for verb in ("load", "store")]
            header.expression(load, "...", f"__LOAD({vector.type()}, {type}, __VA_ARGS__)")
            header.expression(store, "...", f"__STORE({type}, __VA_ARGS__)")


def _splats(header: Header, vector: Vector) -> None:
    is_float = vector.lane in "SD"
    narrow = f"_mm_set1_{vector.suffix}{'x' * (vector.lane == 'q')}"
    broadcast = vector.spell("broadcasts@_*" if is_float else "broadcast@_*")
    name = f"set1_{vector.suffix}"
    if vector.length == 512:
        widely = broadcast if vector.bits >= 32 else "broadcastd_epi32"  # which needs no AVX512BW
        header.expression(f"_mm512_{name}", "a", f"_mm512_{widely}({narrow}(a))")
    for form, first in () if is_float else (("mask_", "r, k"), ("maskz_", "k")):
        call = f"{vector.prefix}{form}{broadcast}({first}, {narrow}(a))"
        header.expression(vector.prefix + form + name, f"{first}, a", call)


def _block_broadcasts(header: Header, vector: Vector) -> None:
    """The instructions of these names read only memory, so a shuffle stands in."""
    shuffle = vector.spell(f"vshuf%#x{128 // vector.bits}")
    for size, modifier, order in ((128, "x", 0), (256, "y", 0x44)):
        if size >= vector.length:
            continue
        a, result = Parameter("a", vector.type(modifier + "v")), Parameter("r", vector.type())
        whole = "%g1" if vector.length == 512 else "%t1"
        name = vector.spell(f"broadcast_%#x{size // vector.bits}")
        for form, first in (("", []), ("mask_", [result, vector.mask]), ("maskz_", [vector.mask])):
            load, masking = ("kmovw %2, %%k1; ", "%{%%k1%}") if form else ("", "")
            body = declarations([*first, a]) + f"{result.type} __z_r; " * (result not in first)
            body += (
                f'__asm__("{load}" "{shuffle}" " ${order}, {whole}, {whole}, %0{masking}'
                f'{"%{z%}" * (form == "maskz_")}" : "{"+" if result in first else "="}x"(__z_r) : '
                '"x"(__z_a)' + ', "r"((unsigned)__z_k)' * bool(form) + "); __z_r;"
            )
            header.block(vector.prefix + form + name, [*first, a], body, shuffle)


def _gathers(header: Header, vector: Vector, index_bits: int) -> None:
    """And scatters. `vector` is the longer of the data and the indices."""
    data = Parameter("r", vector.type("hv" if vector.bits < index_bits else "v"))
    index = Parameter("b", vector.type("hi" if index_bits < vector.bits else "i"))
    mask = Vector("q" if index_bits == 64 else vector.lane, vector.length).mask
    base, scale = Parameter("p", POINTER), Parameter("scale", IMMEDIATE)
    letter = "d" if index_bits == 32 else "q"
    pattern = f"v{{}}{letter}p@" if vector.lane in "SD" else f"vp{{}}{letter}@"
    gather, scatter = [vector.spell(pattern.format(verb)) for verb in ("gather", "scatter")]
    for is_masked in (False, True):
        masks = [mask] * is_masked
        inputs = '"r"(__z_p), "x"(__z_b), "i"(scale), "r"({}) : "memory");'.format(
            "(unsigned)__z_k" if is_masked else "0xFFFF"
        )
        form = "mask_" * is_masked
        parameters = [base, *masks, index, data, scale]
        body = f'__asm__ __volatile__("kmovw %4, %%k1; " "{scatter}" " %0, (%1,%2,%c3)%{{%%k1%}}"'
        body = declarations(parameters) + f'{body} : : "x"(__z_r), {inputs}'
        name = f"{vector.prefix}{form}i{index_bits}scatter_{vector.suffix}"
        header.block(name, parameters, body, scatter)
        if is_masked or vector.length == 512:
            parameters = [data, mask] * is_masked + [index, base, scale]
            body = declarations(parameters)
            body += f'{data.type} __z_r; __asm__("vpxor %x0, %x0, %x0" : "=x"(__z_r)); ' * (
                not form
            )
            body += f'__asm__("kmovw %4, %%k1; " "{gather}" " (%1,%2,%c3), %0%{{%%k1%}}"'
            body += f' : "+&x"(__z_r) : {inputs} __z_r;'
            form = "m" * (vector.length < 512) + form
            name = f"{vector.prefix}{form}i{index_bits}gather_{vector.suffix}"
            header.block(name, parameters, body, gather)


def _sets(header: Header, vector: Vector) -> None:
    """Each goes by way of a second macro, so that its arguments may come from one."""
    names = [f"_{number}" for number in range(512 // vector.bits)]
    half = f"_mm256_setr_{vector.suffix}{'x' * (vector.lane == 'q')}"
    cases = [("set", names[::-1], names)]
    if vector.bits >= 32:
        repeated = names[:4] * (len(names) // 4)
        cases += [("set4", names[3::-1], repeated), ("setr4", names[:4], repeated)]
        cases.append(("setr", names, names))
    for verb, parameters, lanes in cases:
        name = f"mm512_{verb}_{vector.suffix}"
        before = ""
        if len(parameters) < len(lanes):
            type = {"d": "int", "q": "long long", "S": "float", "D": "double"}[vector.lane]
            before = "".join(f"{type} __y{each} = ({each}); " for each in parameters)
            lanes = [f"__y{each}" for each in lanes]
        low, high = ", ".join(lanes[: len(lanes) // 2]), ", ".join(lanes[len(lanes) // 2 :])
        text = f"__JOINED({vector.type()}, {half}({low}), {half}({high}))"
        text = f"__extension__({{ {before}{text}; }})" if before else text
        header.expression("__" + name, ", ".join(parameters), text)
        header.expression("_" + name, "...", f"__{name}(__VA_ARGS__)")


def _reductions(header: Header, vector: Vector) -> None:
    suffix, bits = vector.suffix, vector.bits
    if vector.lane in "SD":
        scalar = "float" if bits == 32 else "double"
        neutral = {"add": "0", "mul": "1", "min": "__builtin_inf()", "max": "-__builtin_inf()"}
        cases = [(verb, suffix, scalar, value) for verb, value in neutral.items()]
    else:
        scalar = "int" if bits == 32 else "long long"
        largest = f"{(1 << bits - 1) - 1}"
        neutral = {"add": "0", "mul": "1", "and": "-1", "or": "0", "min": largest}
        cases = [(verb, suffix, scalar, value) for verb, value in neutral.items()]
        cases.append(("max", suffix, scalar, f"-{largest} - 1"))
        cases += [("min", f"epu{bits}", f"unsigned {scalar}", "-1")]
        cases += [("max", f"epu{bits}", f"unsigned {scalar}", "0")]
    for verb, ending, type, value in cases:
        step = verb if verb != "mul" or vector.lane in "SD" else "mullo" + "x" * (bits == 64)
        name = f"reduce_{verb}_{ending}"
        call = f"__REDUCE({vector.type()}, {type}, _mm512_{step}_{ending}, __VA_ARGS__)"
        header.expression(f"_mm512_{name}", "...", call)
        chosen = f"_mm512_mask_mov_{suffix}(_mm512_set1_{suffix}({value}), __VA_ARGS__)"
        header.expression(f"_mm512_mask_{name}", "...", f"_mm512_{name}({chosen})")
