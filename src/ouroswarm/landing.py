"""Moving main, so that neither a crash nor the user's own git commands come to harm."""

import itertools
from collections.abc import Callable

import anyio

from ouroswarm.git import GitError
from ouroswarm.ledger import Ledger, State
from ouroswarm.mirror import Mirror

Ending = tuple[int, State, str]  # an attempt, its last state, and its commit on main
RETRIES = 5  # an editor may hold git's lock for a moment


async def land(
    mirror: Mirror,
    ledger: Ledger,
    old: str,
    tip: str,
    endings: list[Ending],
    merges: int,
    say: Callable[[str], None],
) -> bool:
    """The intent is written first, so that a restart can tell whether the move was made."""
    for turn in itertools.count():
        told = ""
        while operation := mirror.checkout.operation():
            if told != (told := f"waiting for the end of {operation}"):
                say(told)
                ledger.event("notice", told)
            await anyio.sleep(0.5)
        if mirror.checkout.head() != old:
            return False
        ledger.set_facts(landing={"tip": tip, "endings": endings, "merges": merges})
        try:
            notice = mirror.move(old, tip)
            break
        except GitError:
            ledger.set_facts(landing=None)
            if turn == RETRIES:
                raise
            await anyio.sleep(0.2)
    _finish(ledger, True)
    if notice:
        ledger.event("notice", notice)
    return True


def recover(mirror: Mirror, ledger: Ledger) -> None:
    if landing := ledger.fact("landing"):
        _finish(ledger, mirror.git.contains(mirror.head(), landing["tip"]))


def _finish(ledger: Ledger, has_moved: bool) -> None:
    landing = ledger.fact("landing")
    with ledger.transaction():
        if has_moved:
            for number, state, commit in landing["endings"]:
                [attempt] = ledger.attempts("id = ?", number)
                ledger.update(attempt, merged=commit)
                ledger.end(attempt, State(state))
            for name in ("since_cheap", "since_full"):
                ledger.set_facts(**{name: ledger.fact(name, 0) + landing["merges"]})
            ledger.set_facts(main=landing["tip"])
        ledger.set_facts(landing=None)
