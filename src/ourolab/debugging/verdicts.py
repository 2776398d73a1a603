"""Compares what gdb showed of an optimised build with what it showed of unoptimised ones."""

from collections import Counter
from dataclasses import dataclass, field

Members = dict[str, str]
Frame = tuple[str, int, dict[str, Members]]  # a function, a line, and its variables
Sightings = dict[str, list[Frame]]  # by stop, innermost first

_FRAMES = 4
_LONGEST_STATEMENT = 4  # in lines: compilers differ on which of them a call is on


@dataclass
class Tally:
    stops: int = 0
    variables: int = 0
    visible: int = 0
    wrong: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)


def agreed(builds: list[Sightings]) -> Sightings:
    """The values that all have: not the uninitialised, nor addresses used as numbers."""
    truth: Sightings = {}
    for stop in builds[0]:
        truth[stop] = []
        for frames in zip(*[build.get(stop, [])[:_FRAMES] for build in builds], strict=False):
            function, line, variables = frames[0]
            if not all(_is_same_place(frames[0], other) for other in frames):
                break
            common = {
                name: {
                    member: value
                    for member, value in members.items()
                    if all(other[2].get(name, {}).get(member) == value for other in frames)
                }
                for name, members in variables.items()
            }
            truth[stop].append(
                (function, line, {name: common[name] for name in common if common[name]})
            )
    return truth


def _is_same_place(frame: Frame, other: Frame) -> bool:
    return frame[0] == other[0] and abs(frame[1] - other[1]) <= _LONGEST_STATEMENT


def judge(truth: Sightings, seen: Sightings) -> Tally:
    """A frame that a tail call has taken away counts as one whose variables are all hidden."""
    tally = Tally(len(truth))
    for stop, frames in truth.items():
        others = list(seen.get(stop, []))
        activations = [Counter(frame[0] for frame in stack) for stack in (frames, others)]
        for depth, frame in enumerate(frames):
            is_there = bool(others) and _is_same_place(frame, others[0])
            # In a recursion, a line near by may be that of another call's frame.
            if is_there and any(calls[frame[0]] > 1 for calls in activations):
                is_there = frame[1] == others[0][1]
            shown = others.pop(0)[2] if is_there else {}
            for name, members in frame[2].items():
                where = f"stop {stop}, frame {depth}, {frame[0]} at line {frame[1]}: {name}"
                values = {
                    key: value for key, value in shown.get(name, {}).items() if key in members
                }
                tally.variables += 1
                if not values:
                    tally.hidden.append(where)
                elif values.items() <= members.items():
                    tally.visible += 1
                else:
                    tally.wrong.append(f"{where} is {values}, not {members}")
    return tally
