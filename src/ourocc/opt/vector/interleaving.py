"""Between memory that holds several members for each trip, and a vector for each member.

The shuffles stay within blocks of 16 bytes. A longer vector is loaded and stored by its halves,
from places so far apart that each half does a job of its own.
"""

from ourocc.codegen.legalise.vector.forms import Forms, NoForm
from ourocc.ir import ops, shuffles
from ourocc.ir.shuffles import BLOCK
from ourocc.ir.types import I8X16
from ourocc.ir.values import Value


def separated(f: Forms, vectors: list[Value], members: int) -> list[list[Value]]:
    """For each member, its vectors. There is a multiple of `members` to begin with."""
    size, length = int(vectors[0].type.lane.size), len(vectors) // members
    if members & (members - 1) == 0:
        for _ in range(members.bit_length() - 1):
            vectors = _unzipped(f, vectors)
    elif _takes_rounds(f, size):
        vectors = vectors * (1 + length % 2)
        length = len(vectors) // members
        for _ in range((length * BLOCK // size).bit_length() - 1):
            vectors = _zipped(f, vectors)
    else:
        count = BLOCK // size
        vectors = [
            _picked(f, vectors, [(part * count + lane) * members + member for lane in range(count)])
            for member in range(members)
            for part in range(length)
        ]
    return [vectors[member * length : (member + 1) * length] for member in range(members)]


def interleaved(f: Forms, columns: list[list[Value]]) -> list[Value]:
    members, length = len(columns), len(columns[0])
    vectors = [vector for column in columns for vector in column]
    size = int(vectors[0].type.lane.size)
    if members & (members - 1) == 0:
        for _ in range(members.bit_length() - 1):
            vectors = _zipped(f, vectors)
        return vectors
    count = BLOCK // size
    if _takes_rounds(f, size):
        vectors = [vector for column in columns for vector in column * (1 + length % 2)]
        for _ in range((len(vectors) // members * count).bit_length() - 1):
            vectors = _unzipped(f, vectors)
        return vectors[: members * length]
    places = [
        place % members * length * count + place // members for place in range(len(vectors) * count)
    ]
    return [
        _picked(f, vectors, places[start : start + count]) for start in range(0, len(places), count)
    ]


def _takes_rounds(f: Forms, size: int) -> bool:
    """Zipping takes place i of n to 2i modulo n - 1, so enough rounds of it separate anything."""
    return size < 4 and not f.has(ops.LOOK_UP, I8X16)


def _zipped(f: Forms, vectors: list[Value]) -> list[Value]:
    size, half = int(vectors[0].type.lane.size), len(vectors) // 2
    return [
        f.shuffle(first, second, shuffles.zipping(size, is_high))
        for first, second in zip(vectors[:half], vectors[half:], strict=True)
        for is_high in (False, True)
    ]


def _unzipped(f: Forms, vectors: list[Value]) -> list[Value]:
    size = int(vectors[0].type.lane.size)
    return [
        f.shuffle(first, second, shuffles.unzipping(size, is_odd))
        for is_odd in (False, True)
        for first, second in zip(vectors[::2], vectors[1::2], strict=True)
    ]


def _picked(f: Forms, vectors: list[Value], places: list[int]) -> Value:
    """The lanes at those places, counted through all the vectors' blocks."""
    size, count = int(vectors[0].type.lane.size), len(places)
    sources = list(dict.fromkeys([place // count for place in places]))
    if len(sources) > 4:
        raise NoForm("its accesses are too far apart")
    if size < 4 or not f.target.shuffles_halves:
        return _looked_up(f, vectors, places, sources)
    result, picks = vectors[sources[0]], [place % count for place in places]
    for source in sources[1:] or sources:
        is_new = [place // count == source for place in places]
        picks = [pick + count * new for pick, new in zip(picks, is_new, strict=True)]
        result = f.shuffle(result, vectors[source], shuffles.in_bytes(picks, size))
        picks = [
            lane if place // count in sources[: sources.index(source) + 1] else place % count
            for lane, place in enumerate(places)
        ]
    return result


def _looked_up(f: Forms, vectors: list[Value], places: list[int], sources: list[int]) -> Value:
    type, count = vectors[0].type, len(places)
    found: list[Value] = []
    for source in sources:
        lanes = [place % count if place // count == source else -1 for place in places]
        found.append(f.looked_up(vectors[source], shuffles.in_bytes(lanes, type.lane.size)))
    result = found[0]
    for each in found[1:]:
        result = f.binary(ops.OR, result, each)
    return f.cast(result, type)
