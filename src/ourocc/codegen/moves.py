"""Puts moves that happen all at once into an order."""

from mypy_extensions import i64


def sequence(sources: dict[i64, i64]) -> list[tuple[i64, i64, bool]]:
    """Given each destination's source, list (source, destination, closes_cycle).

    A move that closes a cycle must exchange its two registers; later moves allow for that.
    """
    pending = {to: source for to, source in sources.items() if to != source}
    readers: dict[i64, i64] = {}
    for source in pending.values():
        readers[source] = readers.get(source, 0) + 1
    ordered: list[tuple[i64, i64, bool]] = []
    for to in list(pending):
        while to in pending and readers.get(to, 0) == 0:
            source = pending.pop(to)
            ordered.append((source, to, False))
            readers[source] -= 1
            to = source
    # Only cycles remain.
    while pending:
        first, source = pending.popitem()
        to = first
        while source != first:
            ordered.append((source, to, True))
            to = source
            source = pending.pop(to)
    return ordered
