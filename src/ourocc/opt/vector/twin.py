"""Moves a vector loop into a function of its own for AVX2, which runs if the processor has that.

The twin has no FMA, and gathers no floats, so its results are those of the loop beside it. Each
module that has one also has a constructor that asks the processor, unless another's already has.
Until then the answer is no.
"""

from typing import Final

from ourocc.analysis.references import find_references
from ourocc.base.extensions import with_implied
from ourocc.base.function_options import FunctionOptions
from ourocc.base.settings import Settings
from ourocc.base.source import POSITION_MASK
from ourocc.codegen.snippets import Snippet
from ourocc.ir import ops
from ourocc.ir.builder import Builder
from ourocc.ir.details import NO_RESULT, UNALIGNED, Access, CallSite, Signature, scalar_shape
from ourocc.ir.symbols import COLD, LOCAL, NEVER_INLINE, WEAK, Data, Module, Symbol
from ourocc.ir.types import I32
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context

HAS_AVX2: Final = "__ourocc_has_avx2"  # 1 or -1, once it is known
_ASKING: Final = HAS_AVX2 + ".ask"
_FIRST: Final = 101  # of the priorities that programs may give
# Leaf 1 has AVX and whether XGETBV may be used; that says if the system keeps the registers.
_QUESTION: Final = """
    movl $-1, %0; xorl %%eax, %%eax; cpuid; cmpl $7, %%eax; jb 1f
    movl $1, %%eax; cpuid; notl %%ecx; testl $0x18000000, %%ecx; jnz 1f
    xorl %%ecx, %%ecx; xgetbv; notl %%eax; testb $6, %%al; jnz 1f
    movl $7, %%eax; xorl %%ecx, %%ecx; cpuid; testb $32, %%bl; jz 1f
    movl $1, %0
1:"""


def twin_options(function: Function, context: Context) -> FunctionOptions | None:
    """None where a loop gets no twin."""
    settings, symbol = context.settings, function.symbol
    language = function.module.options_of(symbol).language
    is_plain = (
        language.hosted
        and not symbol.section
        and not symbol.has(COLD)
        and not settings.saves_every_register
    )
    is_allowed = (
        settings.disabled_features.isdisjoint(with_implied(["avx2"]))
        and settings.preferred_vector_width != "128"
    )
    if (
        settings.level < 3
        or "avx2-twin" in settings.disabled_passes
        or not (is_plain and is_allowed)
    ):
        return None
    if (
        not context.target.may_gain_avx2
        or settings.code_model == "kernel"
        or settings.fixed_registers
        or function.module.reserved_registers
    ):
        return None
    if context.twin_options is None:
        own: Settings = settings.copy()
        own.features = settings.features | with_implied(["avx2"])
        own.counts_calls, own.patchable_entry, own.clears_upper_halves = False, "", True
        context.twin_options = FunctionOptions(language, own)
    return context.twin_options


def has_avx2(build: Builder) -> Value:
    module = build.function.module
    if _ASKING not in module.symbols:
        _add_constructor(module)
    return build.with_constant(ops.SGT, _answer(build), 0)


def _answer(build: Builder) -> Value:
    return build.load(I32, build.address_of(build.function.module.symbols[HAS_AVX2]), 0, Access(4))


def _add_constructor(module: Module) -> None:
    answer = module.declare(HAS_AVX2, False, WEAK)
    answer.visibility, answer.size, answer.alignment, answer.data = "hidden", 4, 4, Data([])
    function = Function(module, module.declare(_ASKING, True, LOCAL), Signature(NO_RESULT, []))
    build, ask, done = Builder(function), function.new_block(), function.new_block()
    build.branch(_answer(build), done, ask)
    build.enter(ask)
    snippet = Snippet(build)
    snippet.output("r", I32)
    build.store(
        build.address_of(answer),
        0,
        snippet.run(_QUESTION, ["rax", "rbx", "rcx", "rdx"])[0],
        Access(4),
    )
    build.jump(done)
    build.enter(done)
    build.return_(None)
    find_references(function)
    module.constructors.append((_FIRST, function.symbol))


def call_outlined(
    build: Builder, blocks: list[Block], results: list[Value], options: FunctionOptions
) -> list[Value]:
    """The blocks, of which the last has no terminator yet, leave the builder's function."""
    caller, module = build.function, build.function.module
    values = [value for block in blocks for value in [*block.phis, *block.body]]
    values += [block.terminator for block in blocks[:-1]]
    memory = caller.new_slot(8 * len(results), 8) if len(results) > 1 else None
    used = (
        [each for value in values for each in value.args] + results + ([memory] if memory else [])
    )
    inputs = [
        v
        for v in dict.fromkeys(used)
        if v.op == ops.SLOT or not (v.has(ops.LEAF) or v.block in blocks)
    ]
    returned = scalar_shape(results[0].type) if len(results) == 1 else NO_RESULT
    signature = Signature(returned, [scalar_shape(each.type) for each in inputs])
    symbol = _new_symbol(module, caller.symbol)
    symbol.options = options
    twin = Function(module, symbol, signature)
    parameters = dict(zip(inputs, twin.parameters, strict=True))
    for value in values:
        value.id, value.position = twin.value_count, value.position & POSITION_MASK
        value.args = [parameters.get(each, each) for each in value.args]
        twin.value_count += 1
    for block in blocks:
        caller.blocks.remove(block)
        block.id, twin.block_count = twin.block_count, twin.block_count + 1
    twin.blocks += blocks
    inside = Builder(twin)
    inside.jump(blocks[0])
    inside.enter(blocks[-1])
    results = [parameters.get(each, each) for each in results]
    for index, result in enumerate(results if memory else []):
        inside.store(twin.parameters[-1], 8 * index, result, UNALIGNED)
    inside.return_(results[0] if len(results) == 1 else None)
    find_references(twin)
    call = build.call(build.address_of(symbol), inputs, CallSite(signature))
    if memory is None:
        return [call] * len(results)
    return [
        build.load(each.type, memory, 8 * index, UNALIGNED) for index, each in enumerate(results)
    ]


def _new_symbol(module: Module, caller: Symbol) -> Symbol:
    symbol = module.declare(
        f"{caller.name}.avx2.{len(module.symbols)}", True, LOCAL, caller.position
    )
    symbol.traits |= NEVER_INLINE
    return symbol
