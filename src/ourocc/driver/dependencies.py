"""The make rules of the -M family."""

from typing import Final

from ourocc.driver.invocation import DependencyOptions

_WIDTH: Final = 76


def quote_for_make(path: str) -> str:
    if not (" " in path or "\t" in path or "#" in path or "$" in path):
        return path
    quoted = ""
    for character in path:
        if character in " \t":
            quoted += "\\" * (len(quoted) - len(quoted.rstrip("\\")) + 1)
        elif character == "#":
            quoted += "\\"
        elif character == "$":
            quoted += "$"
        quoted += character
    return quoted


def make_rule(options: DependencyOptions, target: str, source: str, read: dict[str, bool]) -> str:
    """`read` says of each header whether it is the system's."""
    paths = [path for path, is_system in read.items() if options.system_headers or not is_system]
    headers = [quote_for_make(path.removeprefix("./")) for path in paths]
    lines = [" ".join(options.targets or [quote_for_make(target)]) + ":"]
    for name in ([] if source == "-" else [quote_for_make(source)]) + headers:
        if len(lines[-1]) + len(name) >= _WIDTH:
            lines[-1] += " \\"
            lines.append("")
        lines[-1] += " " + name
    if options.phony_headers:
        lines.extend([header + ":" for header in headers])
    return "\n".join(lines) + "\n"
