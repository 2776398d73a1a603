"""One HTML page that shows each function after each pass, side by side."""

import re
from difflib import SequenceMatcher
from html import escape
from typing import Final

_HEAD: Final = """<!doctype html>
<meta charset="utf-8">
<title>The IR after each pass</title>
<style>
:root { color-scheme: light dark; font: 14px system-ui, sans-serif }
summary { font-weight: 600; font-size: 16px; cursor: pointer; margin: .6em 0 }
.passes { display: flex; gap: 8px; overflow-x: auto; align-items: flex-start }
section { border: 1px solid #8886; border-radius: 6px; flex: none }
h2 { font-size: 13px; margin: 0; padding: 6px 10px; background: #8882 }
h2 small { font-weight: 400; opacity: .7 }
pre { margin: 0; padding: 6px 10px; font-size: 12px }
mark { background: #3b83; color: inherit }
</style>
<p>A column for each pass that changed the function. Its new lines are marked.</p>
"""


def page_of(history: dict[str, list[tuple[str, str]]]) -> str:
    parts = [_HEAD]
    for function, stages in history.items():
        parts.append(f'<details open><summary>{escape(function)}</summary><div class="passes">')
        before = ""
        for name, text in stages:
            if text != before:
                heading = f"{escape(name)} <small>{text.count(chr(10))} lines</small>"
                parts.append(
                    f"<section><h2>{heading}</h2><pre>{_marked(before, text)}</pre></section>"
                )
            before = text
        parts.append("</div></details>\n")
    return "".join(parts)


def _marked(before: str, after: str) -> str:
    # Values and blocks are numbered afresh each time, so their numbers are no change.
    old, new = [re.sub(r"([%$b])\d+", r"\1", text).splitlines() for text in (before, after)]
    blocks = SequenceMatcher(None, old or new, new).get_matching_blocks()
    kept = {block.b + offset for block in blocks for offset in range(block.size)}
    lines = [escape(line) for line in after.splitlines()]
    return "\n".join(
        [line if n in kept else f"<mark>{line}</mark>" for n, line in enumerate(lines)]
    )
