"""Protected passages of files that a patch may otherwise change."""

import re
from typing import NamedTuple


class Rule(NamedTuple):
    files: str
    kept: str  # each passage like this must stay, word for word
    barred: str = "(?!)"  # and none like this may be added

    def is_broken(self, old: str, new: str) -> bool:
        def found(pattern: str, text: str) -> set[str]:
            return {each[0] for each in re.finditer(pattern, text, re.MULTILINE)}

        is_kept = found(self.kept, old) <= found(self.kept, new)
        return not is_kept or not found(self.barred, new) <= found(self.barred, old)


_CALL = r"(?:[^()]|\([^()]*\))*\)"
_PROPERTIES = rf"(?i:\b(?:set_tests_properties\s*\(|set_property\s*\(\s*TEST\b)){_CALL}"
RULES = [
    # What the user ignores, such as a file of keys, stays ignored.
    Rule(r"(.*/)?\.gitignore", r"^[^#!\s].*", r"^!.*"),
    Rule(
        r"(.*/)?CMakeLists\.txt|.*\.cmake",
        rf"(?i:\badd_test\s*\(){_CALL}|{_PROPERTIES}",
        rf"(?i:\b(?:macro|function)\s*\(\s*add_test\b)|{_PROPERTIES}",
    ),
    # A test function with its attributes, up to the brace at its own indentation; and an example.
    Rule(
        r".*\.rs",
        r"^([ \t]*)(?:#\[.*\n\1)*#\[(?:\w+::)*\w*test\b.*\n(?:\1#\[.*\n)*"
        r"(?:\1.*\}[ \t\r]*$|(?s:.*?)^\1\})|^[ \t]*//[/!] ?```(?s:.*?)```",
    ),
]
DOCTESTS = Rule(r".*\.(py|md|rst|txt)", r"""^[ \t]*>>> .*(?:\n[ \t]*(?!"{3}|'{3})\S.*)*""")
