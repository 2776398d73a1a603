"""Marks places in a program's source, so that every build of it stops at the same moments."""

import random
import re
import struct
from pathlib import Path

from ourolab.process import run_or_stop

_SECTION = "ourolab_stops"
# It may be copied, as when a loop is unrolled, so each copy lists its own address.
_MARK = (
    '__asm__ volatile("1: nop\\n.pushsection {section},\\"a\\"\\n.quad 1b, {number}\\n.popsection"'
    ' ::: "memory");'
)
_ASSIGNMENT_OR_CALL = re.compile(
    r"\s+(?!(?:if|for|while|switch|return|else|do|case|int|void|char|long|double|typedef)\b)"
    r"[a-z_][\w.>\[\]-]*(?: *[-+|&]?= *|\()[^{}]*;\s*"
)


def _statement_lines(lines: list[str]) -> list[int]:
    """Those that look like a whole statement, and follow another or a brace."""
    return [
        index
        for index in range(1, len(lines))
        if _ASSIGNMENT_OR_CALL.fullmatch(lines[index])
        and lines[index - 1].rstrip().endswith((";", "{", "}"))
        and lines[index - 1].count("(") == lines[index - 1].count(")")
        and lines[index].count("(") == lines[index].count(")")
    ]


def mark(sources: list[Path], folder: Path, share: float, seed: int) -> list[Path]:
    """Copy the sources to `folder`, with a mark before this share of their statements."""
    chance, number, copies = random.Random(seed), 0, []
    for source in sources:
        lines = source.read_text("latin-1").split("\n")
        for index in _statement_lines(lines):
            if chance.random() < share:
                number += 1
                lines[index] = _MARK.format(section=_SECTION, number=number) + lines[index]
        copies.append(folder / source.name)
        copies[-1].write_text("\n".join(lines), "latin-1")
    return copies


def marks_in(program: Path) -> list[tuple[int, int]]:
    """The address and the number of each."""
    table = program.with_suffix(".stops")
    run_or_stop(["objcopy", "-O", "binary", "-j", _SECTION, program, table], program.parent)
    return list(struct.iter_unpack("<QQ", table.read_bytes()))
