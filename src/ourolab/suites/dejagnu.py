"""The `dg-` directives in GCC's tests, as far as they say how to build and run a test."""

import re
import shlex
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from ourolab.suites.model import Goal, Target, Test

_DIRECTIVE = re.compile(r"\{[ \t]*(dg-[a-z-]+)[ \t]+(.*)\}")
_INTERNAL_OPTIONS = re.compile(
    r"-f(gimple|plugin|analyzer|self-test|compare-debug|dbg-cnt|opt-info|disable-|enable-"
    r"|checking|diagnostics-(?!show-option|show-caret)|save-optimization|sched-verbose)|-d[a-z]"
)
_INTERNAL_TEXT = re.compile(r"__RTL|gcc_(\w*diag|gfc|##)|asm_fprintf")  # and its own formats
_EVERYWHERE = """c alloca c99_runtime double64 double64plus exceptions fenv fenv_exceptions fpic
    fstack_protector indirect_calls indirect_jumps inf int32 int32plus label_values large_double
    large_long_double longlong64 named_sections nonlocal_goto pcc_bitfield_type_matters pie
    pie_enabled pthread ptr32plus return_address size20plus size32plus stdint_types tls tls_native
    tls_runtime trampolines wchar 4byte_wchar_t""".split()
_X86 = ["sse", "sse2", "sse_runtime", "sse2_runtime", "__float128", "x86"]
_LEVELS = ["-O0", "-O1", "-O2", "-O3", "-Os"]
_ADDED_OPTIONS = {"bind_pic_locally": ["-fPIE"], "c99_runtime": ["-std=c99"]}


def tcl_words(text: str) -> list[str]:
    """The words of a Tcl list: bare, in quotes, or in braces that nest."""
    words: list[str] = []
    index = 0
    while match := re.compile(r'\s*(?:"((?:\\.|[^"\\])*)"|(\{)|([^\s}]+))').match(text, index):
        index = match.end()
        if match[2]:
            start, depth = index, 1
            while depth and index < len(text):
                depth += {"{": 1, "}": -1}.get(text[index], 0)
                index += 2 if text[index] == "\\" else 1
            words.append(text[start : index - (depth == 0)].strip())
        else:
            words.append(match[3] or re.sub(r"\\(.)", _unescaped, match[1]))
    return words


def _unescaped(escape: re.Match[str]) -> str:
    return {"n": "\n", "r": "\r", "t": "\t"}.get(escape[1], escape[1])


def holds(selector: str, target: Target) -> bool:
    """Whether a selector such as `{ lp64 && { ! x86_64-*-* } }` takes in the target."""
    words = tcl_words(selector)
    if words[:1] == ["!"]:
        return not holds(_join(words[1:]), target)
    for operator, combine in (("||", any), ("&&", all)):
        if operator in words:
            at = words.index(operator)
            return combine(holds(_join(side), target) for side in (words[:at], words[at + 1 :]))
    if words != [selector]:
        return any(holds(word, target) for word in words)
    if selector.count("-") >= 2:
        return fnmatchcase(f"{target.architecture}-pc-linux-gnu", selector)
    width = ["ilp32", "ia32"] if target.architecture == "i686" else ["lp64", "int128"]
    x86 = _X86 if target.architecture in ("i686", "x86_64") else []
    return selector in _EVERYWHERE + width + x86


def _join(words: list[str]) -> str:
    return " ".join(f"{{{word}}}" for word in words)


def _applies(condition: list[str], target: Target) -> bool:
    """For a directive's optional last argument, `target selector` or `xfail selector`."""
    words = tcl_words(condition[0]) if condition else []
    if words[:1] != ["target"]:
        return True
    end = words.index("xfail") if "xfail" in words else len(words)
    return holds(_join(words[1:end]), target)


def _options(text: str) -> list[str]:
    try:
        return [word for words in shlex.split(text) for word in words.split()]
    except ValueError:
        return text.split()


def read_test(path: Path, name: str, target: Target, goal: Goal, defaults: list[str]) -> Test:
    """`goal` and `defaults` hold unless the file's directives say otherwise."""
    text = path.read_text(errors="replace")
    sources = [path]
    options: list[str] | None = None
    added: list[str] = []
    is_rejected = scans_dumps = False
    skip = ""
    for directive, rest in _DIRECTIVE.findall(text):
        first, *others = tcl_words(rest) or [""]
        if directive == "dg-do" and first in [goal.value for goal in Goal]:
            if _applies(others, target):
                goal = Goal(first)
            else:
                skip = "for another target"
        elif directive == "dg-options" and _applies(others, target):
            options = _options(first)
        elif directive == "dg-additional-options" and _applies(others, target):
            added += _options(first)
        elif directive == "dg-add-options":
            added += _ADDED_OPTIONS.get(first, [])
        elif directive == "dg-additional-sources":
            sources += [path.parent / source for source in first.split()]
        elif directive == "dg-error":
            is_rejected |= _applies(others[1:], target) and "xfail *-*-*" not in rest
        elif directive == "dg-require-effective-target":
            if first in ("ilp32", "ia32", "lp64", "int128", "c++") and not holds(first, target):
                skip = "for another target"
        elif directive == "dg-skip-if" and others and holds(others[0], target):
            if others[1:] in ([], ["*"], ['"*"'], ['"*"', '""'], ["*", ""]):
                skip = "for another target"
        elif directive == "dg-final":
            scans_dumps |= "-dump" in first
    flags = (defaults if options is None else options) + added
    if any(_INTERNAL_OPTIONS.match(flag) for flag in flags) or _INTERNAL_TEXT.search(text):
        skip = "tests GCC's internals"
    if scans_dumps and goal is not Goal.RUN and not is_rejected:
        skip = "tests GCC's internals"
    flags = [flag for flag in flags if not flag.startswith("-fdump-")]
    return Test(name, goal, sources, flags, is_rejected, skip=skip)


def with_expected_ending(test: Test, target: Target) -> Test:
    """Adds the directives that say how a sanitised program ends, and what it prints."""
    for directive, rest in _DIRECTIVE.findall(test.sources[0].read_text(errors="replace")):
        first, *others = tcl_words(rest) or [""]
        if directive == "dg-shouldfail":
            test = replace(test, fails=True)
        elif directive == "dg-output" and _applies(others, target):
            test = replace(test, output_pattern=test.output_pattern + first)
        elif directive == "dg-set-target-env-var":
            test = replace(test, environment={**test.environment, first: others[0]})
        elif directive == "dg-skip-if" and len(others) > 1 and holds(others[0], target):
            skipped, *spared = [_options(each) or [""] for each in others[1:]]
            levels = [each for each in _LEVELS if each not in skipped]
            if skipped == ["*"]:
                levels = spared[0] if spared else [""]
            test = replace(test, only_levels=levels)
    return test
