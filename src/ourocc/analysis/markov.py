"""How often a random walk visits each node of a graph, by eliminating one node after another.

A node is eliminated by joining each edge into it with each edge out. Those with the fewest such
pairs go first, so the graphs of real functions stay sparse.
"""

from heapq import heapify, heappop, heappush
from typing import Final

from mypy_extensions import i64

_WORK_FOR_AN_EDGE: Final = 40
_MOST_VISITS: Final = 1e100


def expected_visits(chances: list[dict[i64, float]], most_trips: float) -> list[float] | None:
    """From node 0, which no edge enters. `chances` has each node's edges, and is used up.

    None if that would take more than linear time.
    """
    sources: list[dict[i64, None]] = [{} for _ in chances]
    budget = 0
    for node, edges in enumerate(chances):
        budget += _WORK_FOR_AN_EDGE * len(edges)
        for target in edges:
            sources[target][node] = None
    queue = [(len(sources[at]) * len(chances[at]), at) for at in range(1, len(chances))]
    heapify(queue)
    eliminated: list[tuple[i64, dict[i64, float]]] = []
    while queue:
        pairs, at = heappop(queue)
        if len(sources[at]) * len(chances[at]) > pairs:
            heappush(queue, (len(sources[at]) * len(chances[at]), at))
            continue
        budget -= pairs
        if budget < 0:
            return None
        eliminated.append((at, _eliminate(at, chances, sources, most_trips)))
    visits = [1.0] * len(chances)
    for last, inflow in reversed(eliminated):
        visits[last] = min(sum([visits[k] * gain for k, gain in inflow.items()]), _MOST_VISITS)
    return visits


def _eliminate(
    node: i64, chances: list[dict[i64, float]], sources: list[dict[i64, None]], most_trips: float
) -> dict[i64, float]:
    """Returns the visits to it that each visit to a remaining node brings."""
    onward = chances[node]
    trips = 1.0 / max(1.0 - onward.pop(node, 0.0), 1.0 / most_trips)
    sources[node].pop(node, None)
    inflow = {source: chances[source].pop(node) * trips for source in sources[node]}
    for target, chance in onward.items():
        del sources[target][node]
        for source, gain in inflow.items():
            chances[source][target] = min(chances[source].get(target, 0.0) + gain * chance, 1.0)
            sources[target][source] = None
    return inflow
