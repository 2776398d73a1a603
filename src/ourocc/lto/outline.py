"""What an object's index says of one function, and the rules by which a link imports callees.

They only decide what is worth reading. The inliner then judges each call as it does within a file.
"""

from typing import Any, Final, final

from mypy_extensions import i64

from ourocc.analysis.cache import require
from ourocc.analysis.frequencies import is_measured
from ourocc.analysis.hotness import heat_of, is_cold, is_hot
from ourocc.base.settings import Settings
from ourocc.ir import analyses, ops, symbols
from ourocc.ir.calls import callee_of
from ourocc.ir.linkage import is_final
from ourocc.ir.symbols import Symbol
from ourocc.ir.values import Function, Value
from ourocc.opt.summary import Summary, cost_of

NOT_OFFERED: Final = -1
# What a callee may cost beyond its call, in the units of `Summary.cost`.
_ROOM: Final = 10
_ROOM_IN_A_LOOP: Final = 28  # on top of that
_ROOM_FOR_A_CONSTANT: Final = 4
_LARGEST_OFFER: Final = 56
# With a profile, in proportion to the call's count.
_ROOM_IF_HOT: Final = 60
_ROOM_IF_HOTTEST: Final = 600
_LEAST_HEAT_OFFERED: Final = 8  # as a divisor, since calls that its own file inlined are taken off
_SELDOM: Final = 0.01
# A gain is in thousandths of a function's own time. With a profile, only a hot call has any.
WORTHWHILE_GAIN: Final = 50
_COST_OF_ENTERING: Final = 6  # that inlining saves, beside that of the call
# The optimiser takes a call to the C library's name for that, whoever defines it.
_NEVER_IMPORTED: Final = symbols.NEVER_INLINE | symbols.OPAQUE | symbols.LIBRARY
_FIELDS: Final = "record size cost callees targets profile_id constants tables".split()


@final
class Outline:
    def __init__(self) -> None:
        self.record: i64 = 0
        self.size: i64 = 0
        self.cost: i64 = NOT_OFFERED  # to a caller in another file
        # For each callee: the most that it may cost, and the gain if it is inlined.
        self.callees: dict[str, list[int]] = {}
        self.targets: list[list[int]] = []  # for calls through pointers, those and a `profile_id`
        self.profile_id = 0
        self.constants: list[str] = []  # that it reads, and another file may define
        self.tables: list[str] = []  # the data that holds its labels, and so moves with it

    def packed(self) -> list[Any]:
        return [getattr(self, name) for name in _FIELDS]


def unpacked(values: list[Any]) -> Outline:
    outline = Outline()
    for index, name in enumerate(_FIELDS):
        setattr(outline, name, values[index])
    return outline


def outline_of(function: Function, summary: Summary, settings: Settings) -> Outline | None:
    """None for a function that can neither gain from another file nor serve one."""
    outline = Outline()
    if _is_offered(function, summary, settings):
        outline.cost, outline.profile_id = summary.cost, function.symbol.profile_id
    if is_measured(function) or any([_is_unseen(each, settings) for each in function.references]):
        _find_needs(function, settings, outline)
    has_needs = outline.callees or outline.targets or outline.constants
    if outline.cost == NOT_OFFERED and not has_needs:
        return None
    outline.size = function.size()
    return outline


def _is_offered(function: Function, summary: Summary, settings: Settings) -> bool:
    symbol = function.symbol
    if not summary.can_be_copied or summary.likes_own_frame or function.labels:
        return False
    if symbol.has(_NEVER_IMPORTED):
        return False
    if is_measured(function) and symbol.entry_count * _LEAST_HEAT_OFFERED >= symbol.hot_count:
        return symbol.may_be_called_indirectly() and summary.cost <= _ROOM_IF_HOTTEST
    return symbol.linkage != symbols.LOCAL and summary.cost <= _scaled(_LARGEST_OFFER, settings)


def _is_unseen(symbol: Symbol, settings: Settings) -> bool:
    """Whether only the link can tell what it is."""
    if symbol.linkage == symbols.LOCAL or symbol.has(_NEVER_IMPORTED):
        return False
    return (symbol.is_function or symbol.has(symbols.READ_ONLY)) and not is_final(symbol, settings)


def _find_needs(function: Function, settings: Settings, outline: Outline) -> None:
    """Code that seldom runs is not worth compiling again."""
    require(function, analyses.FREQUENCIES)
    time = sum([block.frequency * (len(block.body) + 1) for block in function.blocks])
    for block in function.blocks:
        if is_cold(function, block) or (block.frequency < _SELDOM and not is_measured(function)):
            continue
        for value in block.body:
            if value.op == ops.CALL and settings.inline_functions:
                _note_call(function, value, time, settings, outline)
            elif value.op == ops.LOAD and value.args[0].op == ops.GLOBAL:
                read = value.args[0].symbol
                if _is_unseen(read, settings) and read.name not in outline.constants:
                    outline.constants.append(read.name)


def _note_call(
    function: Function, call: Value, time: float, settings: Settings, outline: Outline
) -> None:
    callee, targets = callee_of(call), call.site.targets
    if is_measured(function):
        gain = WORTHWHILE_GAIN if is_hot(function, call.home) else 0
    else:
        gain = round(1000 * call.home.frequency * float(cost_of(call) + _COST_OF_ENTERING) / time)
    if callee is not None and _is_unseen(callee, settings):
        known = outline.callees.get(callee.name, [0, 0])
        room = max(known[0], _room_at(function, call, settings))
        outline.callees[callee.name] = [room, known[1] + gain]
    elif callee is None and targets and gain:
        room = _room_at(function, call, settings)
        outline.targets += [[room, gain, identity] for identity, _ in targets[:2] if identity]


def _room_at(function: Function, call: Value, settings: Settings) -> int:
    if settings.level < 2 or settings.for_size:
        return cost_of(call)
    room: i64 = _ROOM
    for argument in call.args:
        if argument.op == ops.CONST or argument.op == ops.SLOT:
            room += _ROOM_FOR_A_CONSTANT
    if not is_measured(function):
        room = _scaled(room + (_ROOM_IN_A_LOOP if call.home.frequency > 2.0 else 0), settings)
    elif is_hot(function, call.home):
        earned = min(heat_of(function, call.home) * float(_ROOM_IF_HOT), float(_ROOM_IF_HOTTEST))
        room = max(_scaled(room, settings), int(earned))
    return cost_of(call) + room


def _scaled(room: i64, settings: Settings) -> i64:
    return 3 * room if settings.level > 2 else room
