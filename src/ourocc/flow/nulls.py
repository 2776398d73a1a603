"""-Wnull-dereference, and -Wnonnull for what is null only by the flow."""

from __future__ import annotations

from typing import Final

from ourocc.flow.calls import LibraryCall
from ourocc.flow.library import attributes_of
from ourocc.flow.paths import Path, phis_reached_by, witness
from ourocc.flow.study import Study
from ourocc.ir import ops
from ourocc.ir.addresses import origin_of
from ourocc.ir.values import Value
from ourocc.tree import types as ty
from ourocc.tree.nodes import IntegerConstant

_SEARCHES: Final = 4  # for each pointer


def check_dereferences(study: Study) -> None:
    module = study.function.module
    zero = module.leaves.constants[module.pointer.number].get(0)
    null = set() if zero is None else {zero}
    doubtful = phis_reached_by(study, null)
    attempts: dict[Value, int] = {}
    for block in study.function.blocks:
        for access in block.body:
            if not access.has(ops.ACCESS) or not access.access.is_plain:
                continue
            for address in access.args[: 2 if access.op == ops.COPY else 1]:
                pointer = origin_of(address)
                if pointer.op in (ops.SLOT, ops.GLOBAL) or attempts.get(pointer, 0) >= _SEARCHES:
                    continue
                path: Path | None = None
                if not study.ranges.at(pointer, block).is_zero():
                    if pointer not in doubtful:
                        continue
                    attempts[pointer] = attempts.get(pointer, 0) + 1
                    path = witness(study, pointer, null, block)
                    if path is None:
                        continue
                elif address.op == ops.OFFSET and pointer.op == ops.CONST:
                    continue  # an address that is given as a number
                if pointer.op != ops.CONST:
                    attempts[pointer] = _SEARCHES
                message = "null pointer dereference"
                message = message if path is None else f"potential {message}"
                if study.warn("null-dereference", block, study.position_of(access), message):
                    if path is not None:
                        path.explain(study, "it is null")


def check_arguments(call: LibraryCall) -> None:
    arguments = call.node.arguments
    declared: set[int] = set()
    for attribute in attributes_of(call.node, "nonnull"):
        numbers = [attribute.number(index) - 1 for index in range(len(attribute.arguments))]
        declared.update(numbers or range(len(arguments)))
    for index, node in enumerate(arguments):
        role = call.roles[index] if index < len(call.roles) else "."
        is_needed = role in "rsbpf" or (role == "w" and "f" not in call.roles)
        if node.type.kind != ty.POINTER or not (is_needed or index in declared):
            continue
        if index in declared and isinstance(node, IntegerConstant):
            continue  # the front end has said so
        pointer = call.argument(index)
        if pointer.op in (ops.CONST, ops.PHI) or call.study.is_tested(pointer):
            if call.study.ranges.at(pointer, call.block).is_zero():
                call.warn("nonnull", f"argument {index + 1} null where non-null expected", False)
