"""What each directive becomes."""

from __future__ import annotations

from typing import Final

from ourocc.check.linkage import add_attributes, declare_linked
from ourocc.context import keywords as kw
from ourocc.openmp.atomics import atomic
from ourocc.openmp.directives import Directive
from ourocc.openmp.loops import iteration_variables, read_nest, shared_loop
from ourocc.openmp.phrases import Phrase, Skipper, directive_name, text_of
from ourocc.openmp.regions import parallel, task
from ourocc.openmp.sharing import Copies, assign, refuse_conflicts, variables
from ourocc.openmp.writing import Writer
from ourocc.preprocess import tokens as tok
from ourocc.tree.nodes import Attribute

_ALONE: Final = {
    "barrier": "GOMP_barrier();",
    "flush": "__sync_synchronize();",
    "taskwait": "GOMP_taskwait();",
    "taskyield": "GOMP_taskyield();",
}
_AROUND: Final = {
    "critical": "GOMP_critical_start(); body GOMP_critical_end();",
    "master": "if (!omp_get_thread_num()) { body }",
    "ordered": "GOMP_ordered_start(); body GOMP_ordered_end();",
    "taskgroup": "GOMP_taskgroup_start(); body GOMP_taskgroup_end();",
}


def declares(directive: Directive) -> bool:
    """Obeys one that is no statement. No call is to a `declare simd` function's variants."""
    for binding in variables(directive, "threadprivate"):
        symbol = binding.symbol
        if not symbol.is_static:
            raise directive.fault(f"automatic variable '{symbol.name}' cannot be 'threadprivate'")
        if symbol.is_referenced and not symbol.is_thread_local:
            raise directive.fault(f"'{symbol.name}' declared 'threadprivate' after first use")
        symbol.is_thread_local = symbol.is_thread_private = True
    return directive.name in ("declare simd", "threadprivate")


def rewritten(w: Writer, skipper: Skipper) -> Phrase:
    """The directive, and the statement that the skipper is at if one belongs to it."""
    directive, name = w.directive, w.directive.name
    refuse_conflicts(directive)
    if name in _ALONE:
        return w.code(_ALONE[name])
    if "critical" in directive.clauses:
        return _named_critical(w, skipper.block())
    if name in _AROUND:
        return w.code(_AROUND[name], body=skipper.block())
    if name == "atomic":
        return atomic(w, skipper.block())
    if name == "task":
        return task(w, skipper.block())
    if name == "single":
        return _single(w, skipper.block())
    if name == "simd":
        return _simd(w, skipper)
    waits = "nowait" not in directive.clauses and not name.startswith("parallel")
    if name == "parallel":
        copies = Copies(w).follow_clauses()
        body = copies.begin + skipper.block() + copies.end
    elif name.endswith("sections"):
        body = _sections(w, skipper, waits)
    else:
        levels, body = read_nest(w, skipper)
        body = shared_loop(w, levels, body, waits)
    return parallel(w, body) if name.startswith("parallel") else body


def _simd(w: Writer, skipper: Skipper) -> Phrase:
    """One iteration at a time is a way to run it. Other threads may be in the same loop."""
    if skipper.kind() != kw.FOR:
        raise skipper.fault("expected a 'for' statement")
    copies = Copies(w)
    for binding in variables(w.directive, "private"):
        copies.declare(binding)
    for binding in iteration_variables(w, skipper) + variables(w.directive, "lastprivate"):
        if binding.word not in copies.made:
            original = w.alias(binding.symbol)
            copies.initialise(binding, original)
            copies.end += assign(w, binding.type, original, w.name(binding.word))
    return copies.begin + skipper.block() + copies.end


def _named_critical(w: Writer, body: Phrase) -> Phrase:
    """The lock has GCC's name for it, and is common to the whole program."""
    p = w.p
    name = ".gomp_critical_user_" + text_of(p, w.directive.operand("critical"))
    if not name[1:].isidentifier():
        raise w.directive.fault("expected the name of a critical section")
    word = p.words.intern(tok.IDENTIFIER, name)
    lock = declare_linked(p, word, p.types.void_pointer, w.position, kw.EXTERN)
    lock.is_defined = True
    add_attributes(p, lock, [Attribute("common", w.position)], w.position)
    template = "GOMP_critical_name_start(&lock); body GOMP_critical_name_end(&lock);"
    return w.code(template, lock=w.name(word), body=body)


def _single(w: Writer, body: Phrase) -> Phrase:
    directive = w.directive
    body = Copies(w).follow_clauses().begin + body
    addresses, copying = list[int](), list[int]()
    for index, binding in enumerate(variables(directive, "copyprivate")):
        name, type = w.name(binding.word), w.type_name(binding.type)
        addresses += w.code("(void *) &name,", name=name)
        copying += assign(w, binding.type, name, w.code(f"*(type *) theirs[{index}]", type=type))
    if not addresses:
        barrier = "" if "nowait" in directive.clauses else "GOMP_barrier();"
        return w.code("if (GOMP_single_start()) { body }" + barrier, body=body)
    if "nowait" in directive.clauses:
        raise directive.fault("'copyprivate' cannot be used with 'nowait'")
    return w.code(
        """void *own[] = { addresses }, **theirs = GOMP_single_copy_start();
        if (theirs) { copying } else { { body } GOMP_single_copy_end(own); }
        GOMP_barrier();""",
        addresses=addresses,
        copying=copying,
        body=body,
    )


def _sections(w: Writer, skipper: Skipper, waits: bool) -> Phrase:
    p, copies = w.p, Copies(w).follow_clauses()
    if not skipper.take(tok.LBRACE):
        raise skipper.fault("expected '{'")
    sections: list[Phrase] = []
    while not skipper.take(tok.RBRACE):
        begins = directive_name(p, p.tokens[skipper.index]) == "section"
        skipper.index += begins
        if begins or not sections:
            sections.append([])
        sections[-1] += skipper.block()
    cases: Phrase = []
    for index, body in enumerate(sections):
        last = copies.after_last if index + 1 == len(sections) else []
        cases += w.code(f"if (number == {index + 1}) {{ {{ body }} last }}", body=body, last=last)
    return w.code(
        f"""{{
            unsigned number;
            begin
            for (number = GOMP_sections_start({len(sections)}); number;
                 number = GOMP_sections_next()) {{ cases }}
            end
            GOMP_sections_end{"" if waits else "_nowait"}();
        }}""",
        begin=copies.begin,
        cases=cases,
        end=copies.end,
    )
