"""Inlining: replaces a call with a copy of the callee.

    f(x) { return x + 1 }; y = call f(2)    ->    y = 3

The body must be the one that the call would reach. Callees are optimised first, so their sizes are
known; they are simplified again as they are copied, so that what a constant argument rules out is
never built.
"""

from typing import Final, final

from mypy_extensions import i64

from ourocc.analysis.cache import require
from ourocc.analysis.call_graph import references_of
from ourocc.analysis.frequencies import is_measured
from ourocc.analysis.hotness import count_of, heat_of, is_cold, is_hot
from ourocc.base.diagnostics import CompileError
from ourocc.base.function_options import FunctionOptions
from ourocc.base.settings import Settings
from ourocc.ir import analyses, ops, symbols
from ourocc.ir.builder import Builder, absorb_offset
from ourocc.ir.calls import callee_of
from ourocc.ir.cfg import order_blocks, predecessor_index
from ourocc.ir.details import UNALIGNED, CallSite, Scope, Signature
from ourocc.ir.dominators import find_dominators
from ourocc.ir.linkage import is_final
from ourocc.ir.rewriter import Rewriter
from ourocc.ir.types import VOID
from ourocc.ir.values import Block, Function, Value
from ourocc.opt.context import Context
from ourocc.opt.copied_bindings import InlinedBindings
from ourocc.opt.simplify_cfg import successor_for
from ourocc.opt.summary import Summary, cost_of

# How much a caller may grow by one call, in the units of `Summary.cost`.
_GROWTH: Final = 10
_GROWTH_IF_DECLARED: Final = 80
_GROWTH_IN_A_LOOP: Final = 28  # on top of those
_GROWTH_FOR_A_CONSTANT: Final = 4
_GROWTH_BY_RECURSION: Final = 60
_LARGEST_SOLE_CALLEE: Final = 4000
_LARGEST_WRAPPER: Final = 150
_LARGEST_CALLER: Final = 20000
_LARGEST_FRAME: Final = 512
_COLD: Final = 0.01
# With a profile. What a call may add is in proportion to its count, between these.
_GROWTH_IF_HOT: Final = 60
_GROWTH_IF_HOTTEST: Final = 600
_LEAST_SHARE_LEFT: Final = 8  # of a callee's count, since that of one call is only an estimate


def inline_calls(function: Function, context: Context) -> bool:
    return _inline(function, context, context.settings.inline_functions)


def inline_marked_calls(function: Function, context: Context) -> bool:
    return _inline(function, context, False)


def _inline(function: Function, context: Context, by_choice: bool) -> bool:
    is_first_round = not function.has_new_direct_calls
    function.has_new_direct_calls = False
    inliner = _Inliner(function, context.others.summaries, context.settings)
    inliner.choose(by_choice, is_first_round)
    if inliner.chosen:
        inliner.run()
        order_blocks(function)
    return bool(inliner.chosen)


def inline_into_itself(function: Function, context: Context) -> bool:
    """A small recursive function then makes half as many calls."""
    symbol, settings = function.symbol, context.settings
    if not settings.inline_functions or symbol not in function.references or function.slots:
        return False
    require(function, analyses.USES | analyses.DOMINATORS)
    calls = [v for block in function.blocks for v in block.body if v.op == ops.CALL]
    calls = [call for call in calls if callee_of(call) is symbol]
    summary = Summary(function, context.target)
    if not 0 < summary.cost * len(calls) <= _GROWTH_BY_RECURSION or summary.likes_own_frame:
        return False
    # A function cannot be read while it is being rewritten, so first inline it into a twin.
    twin = Function(function.module, symbols.Symbol("", True, symbols.LOCAL, 0), function.signature)
    twin.symbol.options = symbol.options
    build = Builder(twin)
    call = build.call(build.address_of(symbol), twin.parameters, CallSite(function.signature))
    build.return_(None if call.type is VOID else call)
    inliner = _Inliner(twin, {function: summary}, settings)
    is_plain = not function.signature.result.is_aggregate and not function.signature.is_variadic
    if not is_plain or not all([inliner.may_inline(each, function) for each in calls]):
        return False
    inliner.chosen[call] = function
    inliner.run()
    find_dominators(twin)
    inliner = _Inliner(function, {twin: Summary(twin, context.target)}, settings)
    inliner.chosen = {each: twin for each in calls}
    inliner.run()
    twin.discard_body()
    order_blocks(function)
    return True


@final
class _Inliner(Rewriter):
    def __init__(
        self, function: Function, summaries: dict[Function, Summary], settings: Settings
    ) -> None:
        super().__init__(function)
        self.summaries = summaries
        self.settings = settings
        self.chosen: dict[Value, Function] = {}
        self.last_calls: set[Value] = set()  # the chosen that must be jumps, and can be
        self.size = function.size()

    def choose(self, by_choice: bool, is_first_round: bool) -> None:
        candidates: list[tuple[Value, Function]] = []
        for block in self.function.blocks:
            for value in block.body:
                symbol = callee_of(value) if value.op == ops.CALL else None
                callee = None if symbol is None else symbol.function
                if symbol is not None and symbol.has(symbols.ALWAYS_INLINE) and is_first_round:
                    self.demand_inlining(value, symbol)
                if (
                    callee is not None
                    and callee in self.summaries
                    and self.may_inline(value, callee)
                ):
                    if by_choice or callee.symbol.has(symbols.ALWAYS_INLINE):
                        candidates.append((value, callee))
        if candidates:
            require(self.function, analyses.FREQUENCIES)
        if is_measured(self.function):  # the hottest are the first to use what room there is
            ranks = sorted([(-each[0].home.frequency, at) for at, each in enumerate(candidates)])
            candidates = [candidates[at] for _, at in ranks]
        for call, callee in candidates:
            if self.is_worthwhile(call, callee):
                self.chosen[call] = callee
                if call.site.traits & symbols.MUST_TAIL and _is_returned_at_once(call):
                    self.last_calls.add(call)
                self.size += self.summaries[callee].cost
                self.take_count(call, callee)

    def take_count(self, call: Value, callee: Function) -> None:
        """The copy's blocks get their counts from the call's, and the callee loses as much."""
        if is_measured(self.function) and is_measured(callee):
            before = callee.symbol.entry_count
            left = before - int(min(count_of(self.function, call.home), float(before)))
            callee.symbol.entry_count = max(left, before // _LEAST_SHARE_LEFT, 1)

    def demand_inlining(self, call: Value, symbol: symbols.Symbol) -> None:
        """A call that the source makes by name. One found through a pointer may stay a call."""
        callee = symbol.function
        if callee is None and symbol.alias_of is None and not symbol.has(symbols.LIBRARY):
            reason = "its body is not available"
        elif (
            callee is not None
            and callee in self.summaries
            and not self.summaries[callee].can_be_copied
        ):
            reason = "it uses variable arguments, setjmp or the addresses of its labels"
        elif lacking := self.lacking_features(symbol):
            reason = f"target specific option mismatch: it needs {', '.join(lacking)}"
        else:
            return
        message = f"inlining failed in call to 'always_inline' '{symbol.name}': {reason}"
        raise CompileError(call.position, message)

    def may_inline(self, call: Value, callee: Function) -> bool:
        symbol = callee.symbol
        if callee is self.function or not self.summaries[callee].can_be_copied:
            return False
        if (
            not signatures_agree(call.site.signature, callee.signature)
            or call.site.forwards_variadic
        ):
            return False
        if call.site.traits & symbols.NEVER_INLINE:
            return False
        # The calls in its body would not be caught.
        if call.site.traits & symbols.CAUGHT and self.summaries[callee].makes_calls:
            return False
        if symbol.has(symbols.NEVER_INLINE | symbols.OPAQUE | symbols.NAKED):
            return False
        if symbol.has(symbols.ALWAYS_INLINE):
            return True
        if symbol.has(symbols.HAS_MUST_TAIL) or call.site.traits & symbols.MUST_TAIL:
            return False
        module = self.function.module
        ours, theirs = module.options_of(self.function.symbol), module.options_of(symbol)
        if ours is not theirs and not _may_mix(ours, theirs, module.options):
            return False
        return symbol.has(symbols.INLINE_ONLY) or is_final(symbol, theirs.settings)

    def lacking_features(self, callee: symbols.Symbol) -> list[str]:
        """The extensions that its `target` attribute asks for, and this function may not use."""
        if callee.options is None:
            return []
        return sorted(callee.options.named_features - self.settings.features - {"mmx"})

    def is_worthwhile(self, call: Value, callee: Function) -> bool:
        symbol, summary = callee.symbol, self.summaries[callee]
        if symbol.has(symbols.ALWAYS_INLINE) or self.function.symbol.has(symbols.FLATTEN):
            return True
        if summary.likes_own_frame or (
            symbol.section and symbol.section != self.function.symbol.section
        ):
            return False
        growth = summary.cost - cost_of(call)
        is_declared, disabled = symbol.has(symbols.DECLARED_INLINE), self.settings.disabled_passes
        if self.settings.for_debugging and not is_declared:
            return False
        if growth <= 0 and (is_declared or "inline-small" not in disabled):
            return True
        if symbol.has(symbols.INLINE_ONLY) and growth <= _GROWTH:
            return True  # some libraries count on it, and have no other definition
        block, caller = call.home, self.function.symbol
        room = 2 * _LARGEST_CALLER if is_hot(self.function, block) else _LARGEST_CALLER
        if self.size > room:
            return False
        if (
            symbol.linkage == symbols.LOCAL
            and symbol.reference_count == 1
            and "inline-once" not in disabled
            and not symbol.has(symbols.ADDRESS_TAKEN)
            # A call in a function that must be copied many times is many calls.
            and not (caller.has(symbols.ALWAYS_INLINE) and caller.reference_count > 1)
        ):
            if self.is_out_of_the_way(block) and growth > _GROWTH:
                return False
            # Two large bodies gain nothing by being one, and would compete for registers.
            is_wrapper = self.size <= _LARGEST_WRAPPER
            is_small = summary.cost <= _LARGEST_SOLE_CALLEE // (1 if is_wrapper else 3)
            return is_small and (summary.frame <= _LARGEST_FRAME or block.frequency > 0.9)
        has_counts = is_measured(self.function)
        is_seldom = is_cold(self.function, block) if has_counts else block.frequency < _COLD
        if self.settings.for_size or is_seldom or summary.frame > _LARGEST_FRAME:
            return False
        if not is_declared and ("inline-undeclared" in disabled or "inline-small" in disabled):
            return False
        limit: i64 = (
            _GROWTH_IF_DECLARED if is_declared else _GROWTH if self.settings.level > 1 else 0
        )
        if block.frequency > 2.0 and self.settings.level > 1 and not has_counts:
            limit += _GROWTH_IN_A_LOOP
        for argument in call.args:
            if argument.op == ops.CONST or argument.op == ops.SLOT:
                limit += _GROWTH_FOR_A_CONSTANT
        if has_counts and not is_hot(self.function, block):
            return growth <= limit
        if self.settings.level > 2:
            limit *= 3
        if has_counts and self.settings.level > 1:
            earned = heat_of(self.function, block) * float(_GROWTH_IF_HOT)
            limit = max(limit, int(min(earned, float(_GROWTH_IF_HOTTEST))))
        return growth <= limit

    def is_out_of_the_way(self, block: Block) -> bool:
        """Whether a profile shows it to be a rare part of this function."""
        is_rare = is_measured(self.function) and block.frequency < _COLD
        return is_rare and not is_hot(self.function, block)

    def concerns(self, value: Value) -> bool:
        return value.op == ops.CALL and value in self.chosen

    def rewrite(self, value: Value) -> Value | None:
        callee = self.chosen[value]
        result = _Copier(self, value, callee).copy()
        symbol = callee.symbol
        symbol.reference_count -= 1
        if symbol.reference_count == 0 and symbol.linkage == symbols.LOCAL:
            for other in references_of(symbol):
                other.reference_count -= 1
        return result


def _is_returned_at_once(call: Value) -> bool:
    block = call.home
    returned = [] if call.type is VOID else [call]
    is_last = block.body[-1] is call and block.terminator.op == ops.RETURN
    is_plain = not call.site.signature.result.is_aggregate
    return is_last and is_plain and block.terminator.args == returned


def _may_mix(caller: FunctionOptions, callee: FunctionOptions, common: FunctionOptions) -> bool:
    """An inlined body is compiled under the caller's options, so the callee's must survive that.

    As in GCC, a callee that has made no promise of its own takes on the caller's.
    """
    if callee.settings.level == 0 or not callee.settings.features <= caller.settings.features:
        return False
    if callee.settings.sanitisers != caller.settings.sanitisers:
        return False
    is_kept = callee.promises == caller.promises or callee.promises == common.promises
    return is_kept and callee.meaning == caller.meaning


def signatures_agree(call: Signature, callee: Signature) -> bool:
    """A call without a prototype, or through a cast, may pass anything."""
    count = len(callee.parameters)
    if len(call.parameters) < count or call.has_chain != callee.has_chain:
        return False
    pairs = zip([call.result, *call.parameters], [callee.result, *callee.parameters], strict=False)
    return all([a.type is b.type and a.size == b.size for a, b in pairs])


@final
class _Copier:
    """Each of the callee's values points to its copy through `link`, and each block by `copy`."""

    def __init__(self, inliner: _Inliner, call: Value, callee: Function) -> None:
        self.build = inliner.build
        self.function = inliner.function
        self.call = call
        self.callee = callee
        self.is_last = call in inliner.last_calls  # so the callee's returns can be ours
        # A block that is skipped must not turn out to be jumped back to.
        self.prunes = inliner.summaries[callee].is_reducible
        self.first_argument = 2 if callee.signature.result.is_aggregate else 1
        self.scopes: dict[Scope | None, Scope] = {None: Scope(call.site.scope)}
        self.labels: dict[symbols.Symbol, Value] = {}
        self.after = self.function.new_block()
        self.results: list[Value] = []
        self.origins: dict[Block, Block] = {}  # of each copied block
        self.open_phis: list[Value] = []
        self.bindings = InlinedBindings(self.function, callee, call) if callee.points else None

    def copy(self) -> Value | None:
        build, callee = self.build, self.callee
        for address in callee.slots:
            slot = address.slot
            scope = self.scope_for(slot.scope)
            address.link = self.function.new_slot(slot.size, slot.alignment, scope, slot.name)
            address.link.slot.take_contents_of(slot)
            address.link.slot.line = slot.line
        self.pass_arguments()
        for block in callee.blocks:
            block.copy = None
            if block.label is not None:
                self.labels[block.label] = build.address_of(build.label_of(self.twin(block)))
        build.jump(self.twin(callee.entry))
        for block in callee.blocks:
            if block.copy is not None and block.copy.predecessors:
                self.copy_block(block, block.copy)
        for phi in self.open_phis:
            twin = self.value_of(phi)
            twin.args = [self.incoming(phi, source) for source in twin.home.predecessors]
        if self.bindings is not None:
            self.copy_bindings(self.bindings)
        build.position = self.call.position
        build.enter(self.after)
        if self.call.type is VOID:
            return None
        return self.function.new_phi(self.after, self.call.type, self.results)

    def copy_bindings(self, bindings: InlinedBindings) -> None:
        originals = self.callee.parameters + self.callee.slots
        copied = [(block, twin) for twin, block in self.origins.items() if twin.is_terminated()]
        for block, _ in copied:
            originals += block.phis
            originals += block.body
        copies = {value: self.value_of(value) for value in originals}
        for block, twin in copied:
            bindings.copy_block(block, twin, copies)
        bindings.leave(self.after)

    def position_of(self, value: Value) -> i64:
        return value.position if self.bindings is None else self.bindings.position(value.position)

    def pass_arguments(self) -> None:
        shapes = self.callee.signature.parameters
        for index, parameter in enumerate(self.callee.parameters):
            if index == len(shapes):
                parameter.link = self.call.args[-1]  # the static chain
                continue
            argument = parameter.link = self.call.args[self.first_argument + index]
            if shapes[index].is_aggregate:
                size = shapes[index].size
                own = self.function.new_slot(size, shapes[index].alignment, self.scopes[None])
                self.build.copy(own, argument, size, UNALIGNED)
                parameter.link = own

    def scope_for(self, scope: Scope | None) -> Scope:
        if scope not in self.scopes and scope is not None:
            self.scopes[scope] = Scope(self.scope_for(scope.parent))
        return self.scopes[scope]

    def twin(self, block: Block) -> Block:
        if block.copy is None:
            block.copy = self.function.new_block()
            self.origins[block.copy] = block
        return block.copy

    def value_of(self, value: Value) -> Value:
        if value.op == ops.GLOBAL:
            value.symbol.reference_count += 1
            return self.labels.get(value.symbol, value) if self.labels else value
        if _is_shared(value):
            return value
        assert value.link is not None
        return value.link

    def incoming(self, phi: Value, copied_source: Block) -> Value:
        source = self.origins[copied_source]
        return self.value_of(phi.args[predecessor_index(phi.home, source)])

    def copy_block(self, block: Block, twin: Block) -> None:
        build = self.build
        build.enter(twin)
        if block.phis and len(twin.predecessors) == 1 and not _has_back_edge(block):
            for phi in block.phis:
                phi.link = self.incoming(phi, twin.predecessors[0])
        else:
            for phi in block.phis:
                phi.link = self.function.new_phi(twin, phi.type, [])
                self.open_phis.append(phi)
        for value in block.body:
            value.link = self.copy_instruction(value)
        self.copy_terminator(block)

    def copy_instruction(self, value: Value) -> Value:
        build, op = self.build, value.op
        build.position = self.position_of(value)
        args = [self.value_of(argument) for argument in value.args]
        if op == ops.VA_PACK_LENGTH:
            return build.constant(value.type, len(self.variadic_arguments()))
        if value.has(ops.PURE):
            return build.compute(op, value.type, args, value.number, value.flags)
        twin = build.emit(op, value.type, args, value.number, value.detail)
        twin.flags = value.flags
        if op == ops.LOAD or op == ops.STORE:
            absorb_offset(twin)
        elif op == ops.CALL:
            site = value.site
            if args[0].op == ops.GLOBAL and value.args[0].op != ops.GLOBAL:
                self.function.has_new_direct_calls = True
            traits = site.traits if self.is_last else site.traits & ~symbols.MUST_TAIL
            twin.detail = CallSite(site.signature, self.scope_for(site.scope), traits)
            twin.site.forbidden, twin.site.targets = site.forbidden, site.targets
            if site.forwards_variadic:
                self.forward_variadic(twin)
        return twin

    def variadic_arguments(self) -> list[Value]:
        passed = self.call.args[self.first_argument :][: len(self.call.site.signature.parameters)]
        return passed[len(self.callee.signature.parameters) :]

    def forward_variadic(self, call: Value) -> None:
        known = call.site.signature
        extra = self.call.site.signature.parameters[len(self.callee.signature.parameters) :]
        call.site.signature = Signature(known.result, known.parameters + extra, known.named_count)
        call.site.signature.has_chain = known.has_chain
        call.site.signature.convention = known.convention
        end = len(call.args) - known.has_chain
        call.args[end:end] = self.variadic_arguments()
        self.function.has_new_direct_calls = True

    def copy_terminator(self, block: Block) -> None:
        build, terminator = self.build, block.terminator
        op = terminator.op
        build.position = self.position_of(terminator)
        args = [self.value_of(argument) for argument in terminator.args]
        if op == ops.RETURN and self.is_last:
            build.return_(args[0] if args else None)
        elif op == ops.RETURN:
            shape = self.callee.signature.result
            if shape.is_aggregate and args:
                build.copy(self.call.args[1], args[0], shape.size, UNALIGNED)
            self.results.append(args[0] if args else build.undefined(self.call.type))
            build.jump(self.after)
        elif (op == ops.BRANCH or op == ops.SWITCH) and args[0].op == ops.CONST and self.prunes:
            build.jump(self.twin(successor_for(block, args[0].number)))
        else:
            successors = [self.twin(successor) for successor in block.successors]
            terminator.link = build.terminate(
                op, args, successors, terminator.number, terminator.detail
            )


def _is_shared(value: Value) -> bool:
    """Whether every function may use it as it is."""
    return value.has(ops.LEAF) and value.op != ops.SLOT


def _has_back_edge(block: Block) -> bool:
    for source in block.predecessors:
        if source.order >= block.order:
            return True
    return False
