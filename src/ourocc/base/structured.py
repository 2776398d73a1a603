"""Diagnostics for programs to read: GCC's JSON, and SARIF 2.1.0."""

import json
import os
from typing import Final, final
from urllib.parse import quote

from mypy_extensions import i64

from ourocc import __version__
from ourocc.base.diagnostics import Diagnostics
from ourocc.base.marks import Fix, Marks, caret_range
from ourocc.base.render import Style, display_width, split_option, trace
from ourocc.base.source import NO_POSITION, Sources

Json = dict[str, object]

_SARIF_SCHEMA: Final = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


@final
class _Message:
    def __init__(self, severity: str, position: i64, text: str, marks: Marks) -> None:
        self.severity = severity
        self.position = position  # in a file
        self.text, self.option = split_option(text)
        self.marks = marks
        self.notes: list[_Message] = []


def _messages(diagnostics: Diagnostics, style: Style) -> list[_Message]:
    """Each holds the notes that follow it."""
    messages: list[_Message] = []
    errors = 0
    for report in diagnostics.reports:
        severity, position, text = report
        if severity != "note" and errors == style.max_errors and errors:
            break
        errors += severity == "error"
        place, uses = trace(diagnostics.sources, position, style)
        message = _Message(severity, place, text, diagnostics.marks.get(report) or Marks())
        is_child = severity == "note" and len(messages) > 0
        (messages[-1].notes if is_child else messages).append(message)
        messages[-1].notes += [_Message("note", use, note, Marks()) for note, use in uses]
    return messages


def _text_before(sources: Sources, position: i64) -> bytes:
    """On its line."""
    file = sources.file_at(position)
    return file.line_text(position - file.start)[: sources.locate(position).column - 1]


def _valid(text: str) -> str:
    """JSON has no way to say a byte that is not UTF-8."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def as_json(diagnostics: Diagnostics, style: Style) -> str:
    found = [_json_message(diagnostics.sources, each) for each in _messages(diagnostics, style)]
    return json.dumps(found) + "\n"


def _json_point(sources: Sources, position: i64) -> Json:
    location = sources.locate(position)
    column = display_width(_text_before(sources, position)) + 1
    return {
        "file": _valid(location.path),
        "line": location.line,
        "column": column,
        "display-column": column,
        "byte-column": location.column,
    }


def _json_location(sources: Sources, caret: i64, start: i64, end: i64) -> Json:
    location: Json = {"caret": _json_point(sources, caret)}
    if start != caret:
        location["start"] = _json_point(sources, start)
    if end - 1 != caret:
        location["finish"] = _json_point(sources, end - 1)
    return location


def _json_message(sources: Sources, message: _Message) -> Json:
    locations: list[Json] = []
    if message.position != NO_POSITION:
        main = caret_range(sources, message.position, message.marks)
        locations.append(_json_location(sources, message.position, main[0], main[1]))
        for start, end in message.marks.ranges:
            if start != main[0]:
                locations.append(_json_location(sources, start, start, end))
    result: Json = {
        "kind": message.severity,
        "message": _valid(message.text),
        "locations": locations,
        "children": [_json_message(sources, note) for note in message.notes],
        "column-origin": 1,
        "escape-source": False,
    }
    if message.option:
        result["option"] = message.option
    if message.marks.fixes:
        result["fixits"] = [
            {
                "start": _json_point(sources, fix.start),
                "next": _json_point(sources, fix.end),
                "string": _valid(fix.text),
            }
            for fix in message.marks.fixes
        ]
    return result


def as_sarif(diagnostics: Diagnostics, style: Style) -> str:
    messages = _messages(diagnostics, style)
    rules = [{"id": rule} for rule in sorted({_rule(message) for message in messages})]
    run: Json = {
        "tool": {"driver": {"name": "ourocc", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": diagnostics.error_count == 0}],
        "originalUriBaseIds": {"PWD": {"uri": _uri(os.path.join(os.getcwd(), ""))}},
        "columnKind": "unicodeCodePoints",
        "results": [_sarif_result(diagnostics.sources, message) for message in messages],
    }
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _rule(message: _Message) -> str:
    """A check has one name, whether or not it is an error."""
    if message.option in ("", "-Werror"):
        return message.severity
    return message.option.replace("-Werror=", "-W")


def _uri(path: str) -> str:
    return ("file://" if os.path.isabs(path) else "") + quote(os.fsencode(path))


def _artifact(sources: Sources, position: i64) -> Json:
    path = sources.locate(position).path
    return {"uri": _uri(path)} if os.path.isabs(path) else {"uri": _uri(path), "uriBaseId": "PWD"}


def _region(sources: Sources, start: i64, end: i64) -> Json:
    region: Json = {}
    for side, position in (("start", start), ("end", end)):
        region[side + "Line"] = max(sources.locate(position).line, 1)
        before = _text_before(sources, position).decode("utf-8", "replace")
        region[side + "Column"] = len(before) + 1
    return region


def _sarif_text(text: str) -> Json:
    """Braces would be placeholders there, and brackets links."""
    text = _valid(text).replace("{", "{{").replace("}", "}}")
    return {"text": text.replace("](", "\\](")}


def _sarif_location(sources: Sources, message: _Message) -> Json:
    if message.position == NO_POSITION:
        return {}
    start, end = caret_range(sources, message.position, message.marks)
    if sources.locate(end).line != sources.locate(start).line:
        end = start
    region = _region(sources, start, end)
    return {"physicalLocation": {"artifactLocation": _artifact(sources, start), "region": region}}


def _sarif_change(sources: Sources, fix: Fix) -> Json:
    replacement: Json = {
        "deletedRegion": _region(sources, fix.start, fix.end),
        "insertedContent": {"text": _valid(fix.text)},
    }
    return {"artifactLocation": _artifact(sources, fix.start), "replacements": [replacement]}


def _sarif_result(sources: Sources, message: _Message) -> Json:
    result: Json = {
        "ruleId": _rule(message),
        "level": message.severity if message.severity in ("error", "warning") else "note",
        "message": _sarif_text(message.text),
    }
    if message.position != NO_POSITION:
        result["locations"] = [_sarif_location(sources, message)]
    related: list[Json] = []
    for note in message.notes:
        location = _sarif_location(sources, note)
        location["id"], location["message"] = len(related), _sarif_text(note.text)
        related.append(location)
    if related:
        result["relatedLocations"] = related
    fixes = [fix for each in [message, *message.notes] for fix in each.marks.fixes]
    if fixes:
        result["fixes"] = [{"artifactChanges": [_sarif_change(sources, fix)]} for fix in fixes]
    return result
