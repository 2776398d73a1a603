"""gcov's JSON, in version 1 of that format."""

import json

from ourocc.coverage.counts import Files, FunctionCounts, LineCounts
from ourocc.coverage.text import falls_through


def as_json(files: Files, directory: str, data_file: str, version: str, has_branches: bool) -> str:
    listed = [
        {
            "file": path,
            "functions": [_function(each) for each in functions if each.extent],
            "lines": [
                _line(each.name, number, each.lines[number], has_branches)
                for each in functions
                for number in sorted(each.lines)
            ],
        }
        for path, functions in files.items()
    ]
    return json.dumps(
        {
            "format_version": "1",
            "gcc_version": version,
            "current_working_directory": directory,
            "data_file": data_file,
            "files": listed,
        },
        ensure_ascii=False,
    )


def _function(function: FunctionCounts) -> dict[str, object]:
    keys = ["start_line", "start_column", "end_line", "end_column"]
    return {
        "name": function.name,
        "demangled_name": function.name,
        "execution_count": function.calls,
        "blocks": function.stretches,
        "blocks_executed": function.stretches_run,
        **dict(zip(keys, function.extent, strict=True)),
    }


def _line(function: str, number: int, line: LineCounts, has_branches: bool) -> dict[str, object]:
    branches = [
        {"count": count, "fallthrough": falls_through(stretch, index), "throw": False}
        for stretch in (line.stretches if has_branches else [])
        for index, count in enumerate(stretch.branches)
    ]
    return {
        "line_number": number,
        "function_name": function,
        "count": line.runs,
        "unexecuted_block": line.is_partly_unrun,
        "branches": branches,
    }
