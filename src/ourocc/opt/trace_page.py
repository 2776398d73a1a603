"""One HTML page that shows each function's C, and its IR after each pass, side by side."""

import re
from difflib import SequenceMatcher
from html import escape
from typing import Final, final

from mypy_extensions import i64

from ourocc.base.source import POSITION_MASK, SourceFile, Sources
from ourocc.dwarf.constants import AT_NAME
from ourocc.ir.bindings import activation_at, all_bindings, holder
from ourocc.ir.text.printer import lines_of
from ourocc.ir.values import Function, Value

_HEAD: Final = """<!doctype html>
<meta charset="utf-8">
<title>The IR after each pass</title>
<style>
:root { color-scheme: light dark; font: 14px system-ui, sans-serif }
summary { font-weight: 600; font-size: 16px; cursor: pointer; margin: .6em 0 }
.passes { display: flex; gap: 8px; overflow-x: auto; align-items: flex-start }
section { border: 1px solid #8886; border-radius: 6px; flex: none; background: Canvas }
section.source { position: sticky; left: 0; max-width: 40vw; overflow-x: auto }
h2 { font-size: 13px; margin: 0; padding: 6px 10px; background: #8882 }
h2 small, i { font-weight: 400; opacity: .7 }
pre { margin: 0; padding: 6px 0; font-size: 12px; min-width: max-content }
pre div { padding: 0 10px; background: hsl(calc(var(--line) * 67) 80% 55% / .18) }
mark { background: none; color: inherit; font-weight: 700 }
</style>
<p>A column for each pass that changed the function, with its new lines in bold. An instruction has
the colour of the line of C that it came from, and the names of the variables that hold it.</p>
"""


@final
class _Row:
    def __init__(self, text: str, line: int, names: list[str]) -> None:
        self.text = text
        self.line = line  # in the function's own file; 0 for none
        self.names = names


@final
class FunctionHistory:
    def __init__(self, function: Function, sources: Sources) -> None:
        self.sources = sources
        start = function.symbol.position
        self.file: SourceFile = sources.file_at(sources.outermost_use(start))
        self.lines = {self.line_of(start)}
        self.stages: list[tuple[str, list[_Row]]] = []

    def line_of(self, position: i64) -> int:
        position = self.sources.outermost_use(position & POSITION_MASK)
        if position == 0 or self.sources.file_at(position) is not self.file:
            return 0
        return self.file.line_index(position - self.file.start) + 1

    def add(self, name: str, function: Function) -> None:
        names: dict[Value, dict[str, None]] = {}
        for block in function.blocks:
            for local, value in all_bindings(block):
                variable = str(dict(local.variable.entry.attributes).get(AT_NAME, ""))
                names.setdefault(holder(value), {})[variable] = None
        rows: list[_Row] = []
        for text, subject in lines_of(function):
            line = 0 if subject is None else self.line_of(_call_site(function, subject.position))
            rows.append(_Row(text, line, [] if subject is None else list(names.get(subject, {}))))
            self.lines.add(line)
        for index, parameter in enumerate(function.parameters):
            rows[0].names += [f"%{index} is {each}" for each in names.get(parameter, {})]
        if not self.stages or _texts(rows) != _texts(self.stages[-1][1]):
            self.stages.append((name, rows))

    def columns(self) -> str:
        used, texts = sorted(self.lines - {0}), self.file.data.decode(errors="replace").split("\n")
        source = [
            _div(f"<i>{line:4}</i> {escape(texts[line - 1].rstrip())}", line * (line in self.lines))
            for line in (range(used[0], min(used[-1], len(texts)) + 1) if used else range(0))
        ]
        parts = [_section("source", escape(self.file.path), source)] if source else []
        before: list[_Row] = []
        for name, rows in self.stages:
            heading = f"{escape(name)} <small>{len(rows)} lines</small>"
            parts.append(_section("pass", heading, _marked(before or rows, rows)))
            before = rows
        return "".join(parts)


def page_of(history: dict[str, FunctionHistory]) -> str:
    return _HEAD + "".join(
        [
            f'<details open><summary>{escape(name)}</summary><div class="passes">'
            f"{function.columns()}</div></details>\n"
            for name, function in history.items()
        ]
    )


def _call_site(function: Function, position: i64) -> i64:
    """For inlined code, where the function itself has the call."""
    while function.points and activation_at(function, position).call_position:
        position = activation_at(function, position).call_position
    return position


def _texts(rows: list[_Row]) -> list[str]:
    return [row.text for row in rows]


def _section(kind: str, heading: str, lines: list[str]) -> str:
    return f'<section class="{kind}"><h2>{heading}</h2><pre>{"".join(lines)}</pre></section>'


def _div(content: str, line: int) -> str:
    return f'<div style="--line:{line}">{content}</div>' if line else f"<div>{content}</div>"


def _marked(before: list[_Row], after: list[_Row]) -> list[str]:
    # Values and blocks are numbered afresh each time, so their numbers are no change.
    old, new = [
        [re.sub(r"([%$b])\d+", r"\1", row.text) for row in rows] for rows in (before, after)
    ]
    blocks = SequenceMatcher(None, old, new).get_matching_blocks()
    kept = {block.b + offset for block in blocks for offset in range(block.size)}
    lines: list[str] = []
    for index, row in enumerate(after):
        text = escape(row.text) if index in kept else f"<mark>{escape(row.text)}</mark>"
        names = f"  <i>; {escape(', '.join(row.names))}</i>" if row.names else ""
        lines.append(_div(text + names, row.line))
    return lines
