"""For each function that `load` gives, a stub that takes the arguments from one block of memory.

    enter(frame):    store frame + 32, f(load frame, load frame + 16)

So the compiler's own ABI makes the call, whatever the types.
"""

from ourocc.analysis.references import find_references
from ourocc.base.layout import align_up
from ourocc.ir import ops, symbols
from ourocc.ir.builder import Builder
from ourocc.ir.details import NO_RESULT, SCALAR, UNALIGNED, CallSite, Shape, Signature
from ourocc.ir.dominators import find_dominators
from ourocc.ir.symbols import Module
from ourocc.ir.types import VOID
from ourocc.ir.values import Function

_MOST_ALIGNED = 64  # the frame is


class Stub:
    def __init__(self, function: Function) -> None:
        signature = function.signature
        self.name = "__ourocc_enter." + function.symbol.name
        self.is_brief = _is_brief(function)
        self.offsets: list[int] = []  # of the arguments, and then of the result
        self.frame_size = 0
        for shape in [*signature.parameters, signature.result]:
            self.offsets.append(align_up(self.frame_size, max(shape.alignment, 16)))
            self.frame_size = self.offsets[-1] + max(shape.size, 16)

    def build(self, callee: Function) -> None:
        module, signature = callee.module, callee.signature
        word = module.pointer
        symbol = module.declare(self.name, True, symbols.EXTERNAL)
        symbol.traits, symbol.options = symbols.UNSANITISED, callee.symbol.options
        address = Shape(SCALAR, word, word.size, word.size)
        stub = symbol.function = Function(module, symbol, Signature(NO_RESULT, [address]))
        build, frame = Builder(stub), stub.parameters[0]
        places = [build.offset(frame, offset) for offset in self.offsets]
        arguments = [places[-1]] if signature.result.is_aggregate else []
        for shape, place in zip(signature.parameters, places, strict=False):
            arguments.append(
                place if shape.is_aggregate else build.load(shape.type, place, 0, UNALIGNED)
            )
        site = CallSite(signature, None, symbols.NEVER_INLINE)
        result = build.call(build.address_of(callee.symbol), arguments, site)
        if result.type is not VOID:
            build.store(places[-1], 0, result, UNALIGNED)
        build.return_(None)
        find_dominators(stub)
        find_references(stub)


def add_stubs(module: Module) -> dict[str, Stub]:
    """By the names of their functions."""
    stubs = {}
    for function in module.functions():
        symbol, signature = function.symbol, function.signature
        is_exported = symbol.linkage != symbols.LOCAL and symbol.visibility != "hidden"
        is_plain = all(
            s.alignment <= _MOST_ALIGNED for s in [*signature.parameters, signature.result]
        )
        if is_exported and symbol.is_defined() and is_plain and not signature.is_variadic:
            stubs[symbol.name] = Stub(function)
            stubs[symbol.name].build(function)
    return stubs


def _is_brief(function: Function) -> bool:
    """With no loop and no call it ends at once, and letting other threads run would cost more."""
    return all(
        all(successor.order > block.order for successor in block.successors)
        and not any(value.op in (ops.CALL, ops.ASM) for value in [*block.body, block.terminator])
        for block in function.blocks
    )
