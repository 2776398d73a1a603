"""Parallel regions and tasks, whose statements become nested functions.

Such a function takes no static chain, and so needs no trampoline. Its data begins with the frames
of all the functions around it, since a task may outlive some of those. Lowering fills them in.
"""

from __future__ import annotations

from typing import Final

from ourocc.context.state import Binding
from ourocc.openmp.phrases import Phrase, kind_of, outermost, split, text_of
from ourocc.openmp.sharing import (
    Copies,
    assign,
    is_shared_by_team,
    mentioned,
    variables,
    with_clauses,
)
from ourocc.openmp.writing import Writer
from ourocc.preprocess import tokens as tok
from ourocc.tree import nodes
from ourocc.tree import types as ty
from ourocc.tree.types import Type

_BINDINGS: Final = {"master": 2, "primary": 2, "close": 3, "spread": 4}
_TASK_FLAGS: Final = {"untied": 1, "mergeable": 4, "depend": 8, "priority": 16}
_FINAL: Final = 2


def _outlined(w: Writer, kind: int, members: Phrase, body: Phrase) -> Phrase:
    """Defines `data`, and `function` with the name that `__func__` must give."""
    p, depth = w.p, 0
    function = p.function()
    assert function is not None
    w.own_words["function"] = p.words.add(tok.IDENTIFIER, function.symbol.name)
    while function is not None:
        function, depth = function.outer, depth + 1
    p.outlining = kind
    return w.code(
        f"""typedef struct {{ void *frames[{depth}]; members }} record;
        record data;
        void function(void *argument) {{ record *given = argument; body }}""",
        members=members,
        body=body,
    )


def _condition(w: Writer) -> Phrase:
    """That of `if`, which may name its directive first."""
    operand = w.directive.operand("if")
    if text_of(w.p, operand[:2]) == w.directive.name.split()[0] + " :":
        return operand[2:]
    return operand or w.code("1")


def _default(w: Writer) -> str:
    operand = w.directive.operand("default")
    return w.directive.choice("default", operand, "none shared") if operand else ""


def _is_constant(type: Type) -> bool:
    return _is_constant(type.base) if type.kind == ty.ARRAY else type.qualifiers & ty.CONST != 0


def must_be_listed(w: Writer, body: Phrase) -> list[Binding]:
    """Under `default(none)`: the variables that it would be an error to use."""
    if _default(w) != "none":
        return []
    listed = mentioned(w.p, w.directive.phrase)
    return [
        each
        for each in mentioned(w.p, body)
        if each not in listed and not each.symbol.is_thread_local and not _is_constant(each.type)
    ]


def parallel(w: Writer, body: Phrase) -> Phrase:
    directive = w.directive
    members, filling, copying = list[int](), list[int](), list[int]()
    for index, binding in enumerate(variables(directive, "copyin")):
        if not binding.symbol.is_thread_local:
            raise directive.fault(f"'{binding.word.text}' must be 'threadprivate' for 'copyin'")
        name = w.name(binding.word)
        members += w.code(f"type *first{index};", type=w.type_name(binding.type))
        filling += w.code(f"data.first{index} = &name;", name=name)
        copying += assign(w, binding.type, name, w.code(f"*given->first{index}"))
    if copying:
        copying = w.code("if (omp_get_thread_num()) { each } GOMP_barrier();", each=copying)
    bind = directive.operand("proc_bind")
    flags = _BINDINGS[directive.choice("proc_bind", bind, " ".join(_BINDINGS))] if bind else 0
    return w.code(
        f"{{ outlined filling GOMP_parallel(function, &data, (test) ? (count) : 1, {flags}); }}",
        outlined=_outlined(w, nodes.PARALLEL_REGION, members, copying + body),
        filling=filling,
        test=_condition(w),
        count=directive.operand("num_threads") or w.code("0"),
    )


def task(w: Writer, body: Phrase) -> Phrase:
    p, directive = w.p, w.directive
    copied, stated = variables(directive, "firstprivate"), with_clauses(directive)
    for binding in [] if _default(w) else mentioned(p, body):
        if binding not in stated and not is_shared_by_team(p, binding.symbol):
            copied.append(binding)
    copies, members, filling = Copies(w), list[int](), list[int]()
    for binding in variables(directive, "private"):
        copies.declare(binding)
    for index, binding in enumerate(copied):
        if binding.type.is_variably_modified:
            message = f"a task's copy of '{binding.word.text}' is not supported: its type varies"
            raise directive.fault(message)
        members += w.code(f"type value{index};", type=w.type_name(binding.type.bare))
        filling += assign(w, binding.type, w.code(f"data.value{index}"), w.name(binding.word))
        copies.initialise(binding, w.code(f"given->value{index}"))
    flags = sum([bit for name, bit in _TASK_FLAGS.items() if name in directive.clauses])
    return w.code(
        f"""{{
            outlined filling
            GOMP_task(function, &data, 0, sizeof data, __alignof__(data), !!(test),
                      {flags} | ((final) ? {_FINAL} : 0), dependences, (priority), 0);
        }}""",
        outlined=_outlined(w, nodes.TASK, members, copies.begin + body),
        filling=filling,
        test=_condition(w),
        final=directive.operand("final") or w.code("0"),
        dependences=_dependences(w),
        priority=directive.operand("priority") or w.code("0"),
    )


def _dependences(w: Writer) -> Phrase:
    """For libgomp: two counts, the addresses that are written, and those that are read."""
    items = w.directive.qualified("depend", "in inout out")
    written = [item for kind, item in items if kind != "in"]
    addresses = w.code(f"(void *) {len(items)}, (void *) {len(written)}")
    for item in written + [item for kind, item in items if kind == "in"]:
        addresses += w.code(", (void *) &(item)", item=_first_element(w, item))
    return w.code("(void *[]) { addresses }" if items else "0", addresses=addresses)


def _first_element(w: Writer, item: Phrase) -> Phrase:
    """Of an array section such as `a[i:n]`."""
    p = w.p
    indices = outermost(p, item)
    for start, end in reversed(list(zip(indices, indices[1:], strict=False))):
        subscript = item[start + 1 : end]
        if kind_of(p, item[start]) == tok.LBRACKET and len(split(p, subscript, tok.QUESTION)) == 1:
            item = (
                item[: start + 1] + (split(p, subscript, tok.COLON)[0] or w.code("0")) + item[end:]
            )
    return item
