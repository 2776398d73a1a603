"""The sanitisers' options, and the system's libraries that make their reports."""

from typing import Final

from ourocc.base import sanitisers as san
from ourocc.driver.invocation import Invocation, UsageError, one_of

_LACKING: Final = ["hwaddress", "kernel-hwaddress", "shadow-call-stack"]
_RECOVERABLE: Final = san.ALL & ~(san.UNREACHABLE | san.THREAD | san.LEAK)
_PARTS: Final = {
    "asan-globals": san.GLOBALS,
    "asan-instrument-allocas": san.ALLOCAS,
    "asan-instrument-reads": san.READS,
    "asan-instrument-writes": san.WRITES,
    "asan-memintrin": san.MEMORY_CALLS,
    "asan-stack": san.STACK,
    "asan-use-after-return": san.RETURNED_FRAMES,
    "tsan-distinguish-volatile": san.VOLATILES_APART,
    "tsan-instrument-func-entry-exit": san.ENTRIES,
}
_KERNEL_PARTS: Final = san.READS | san.WRITES | san.MEMORY_CALLS
_USUAL_CALL_THRESHOLD: Final = 7000
# Where libasan keeps the shadow of address 0.
_SHADOW_OFFSETS: Final = {"aarch64": 1 << 36, "i686": 1 << 29, "x86_64": 0x7FFF8000}
_CONFLICTS: Final = [
    ("address", "kernel-address"),
    ("address", "thread"),
    ("kernel-address", "thread"),
    ("leak", "thread"),
]
# These join accesses, and so a report would not be of the one that the source makes.
_JOINING_PASSES: Final = "expand-libcalls load-combine loop-idioms merge-stores slp vectorise"
# These may load what the program would not have, which could race.
_SPECULATING_PASSES: Final = "if-convert licm load-pre promote"
_PACKAGES: Final = {
    "asan": "libasan8",
    "lsan": "liblsan0",
    "tsan": "libtsan2",
    "ubsan": "libubsan1",
}


def settle_sanitisers(invocation: Invocation) -> None:
    """Later options override earlier ones, and any overrides a default."""
    settings = invocation.settings
    settings.recovering_sanitisers = _RECOVERABLE & ~san.USER_ADDRESS
    for option in invocation.sanitiser_options:
        _choose_checks(invocation, option)
    is_kernel = settings.sanitisers & san.KERNEL_ADDRESS != 0
    settings.sanitised_parts = _KERNEL_PARTS if is_kernel else san.VOLATILES_APART - 1
    settings.most_inline_checks = 0 if is_kernel else _USUAL_CALL_THRESHOLD
    settings.shadow_offset = _SHADOW_OFFSETS.get(invocation.triple.partition("-")[0], -1)
    for option in invocation.sanitiser_options:
        _choose_parts(invocation, option)
    _refuse_conflicts(invocation)
    unfit: list[str] = []
    if settings.sanitisers & (san.ADDRESS | san.THREAD):
        unfit += _JOINING_PASSES.split()
        unfit += ["inline-memory-calls"] if settings.sanitised_parts & san.MEMORY_CALLS else []
    if settings.sanitisers & (san.ADDRESS | san.THREAD | settings.trapping_sanitisers):
        unfit.append("merge-tails")  # a report finds its line from where it is called
    if settings.sanitisers & san.THREAD:
        unfit += _SPECULATING_PASSES.split()
    settings.disabled_passes = settings.disabled_passes | set(unfit)


def _switched(bits: int, changed: int, is_on: bool) -> int:
    return bits | changed if is_on else bits & ~changed


def _choose_checks(invocation: Invocation, option: str) -> None:
    settings = invocation.settings
    head, equals, names = option.partition("=")
    is_on = not head.startswith("-fno-")
    kind = head.removeprefix("-f").removeprefix("no-")
    if kind == "sanitize":
        chosen = _named(head, names, san.ALL)
        if is_on and "all" in names.split(","):
            raise UsageError("'-fsanitize=all' is not valid; name the sanitisers")
        if not is_on and chosen & san.ADDRESS:
            chosen |= san.ADDRESS
        settings.sanitisers = _switched(settings.sanitisers, chosen, is_on)
    elif kind == "sanitize-coverage":
        for name in names.split(","):
            is_blocks = one_of(head + "=", name, ["trace-cmp", "trace-pc"]) == "trace-pc"
            chosen = san.TRACE_BLOCKS if is_blocks else san.TRACE_COMPARISONS
            settings.sanitisers = _switched(settings.sanitisers, chosen, is_on)
    elif kind == "sanitize-recover":
        chosen = _named(head, names, _RECOVERABLE) if equals else san.ANY_UNDEFINED & _RECOVERABLE
        settings.recovering_sanitisers = _switched(settings.recovering_sanitisers, chosen, is_on)
    elif kind == "sanitize-trap" or kind == "sanitize-undefined-trap-on-error":
        chosen = _named(head, names, san.ANY_UNDEFINED) if equals else san.ANY_UNDEFINED
        settings.trapping_sanitisers = _switched(settings.trapping_sanitisers, chosen, is_on)


def _named(option: str, names: str, possible: int) -> int:
    """Any sanitiser may be turned off, even one that could not have been on."""
    is_on = not option.startswith("-fno-")
    bits = 0
    for name in names.split(","):
        if name not in _LACKING:
            one_of(option + "=", name, list(san.BY_NAME))
        chosen = san.BY_NAME.get(name, 0) & possible
        if is_on and (not chosen or (name == "return" and "recover" in option)):
            raise UsageError(f"option '{option}={name}' is not supported")
        bits |= chosen
    return bits


def _choose_parts(invocation: Invocation, option: str) -> None:
    settings = invocation.settings
    name, _, value = option.partition("=")
    if name.endswith("sanitize-address-use-after-scope"):
        is_on = not name.startswith("-fno-")
        settings.sanitised_parts = _switched(settings.sanitised_parts, san.SCOPES, is_on)
    elif name in _PARTS:
        settings.sanitised_parts = _switched(settings.sanitised_parts, _PARTS[name], int(value) > 0)
    elif name == "asan-instrumentation-with-call-threshold":
        settings.most_inline_checks = int(value)
    elif name == "-fasan-shadow-offset":
        if not settings.sanitisers & san.KERNEL_ADDRESS and settings.sanitisers & san.ADDRESS:
            raise UsageError(f"'{name}=' is only for '-fsanitize=kernel-address'")
        try:
            settings.shadow_offset = int(value, 0)
        except ValueError:
            settings.shadow_offset = -1
        if not 0 <= settings.shadow_offset < 1 << 64:
            raise UsageError(f"'{name}=' takes an address, not '{value}'")


def _refuse_conflicts(invocation: Invocation) -> None:
    settings, architecture = invocation.settings, invocation.triple.partition("-")[0]
    chosen = [name for name, bits in san.BY_NAME.items() if settings.sanitisers & bits]
    for first, second in _CONFLICTS:
        if first in chosen and second in chosen:
            raise UsageError(f"'-fsanitize={first}' is incompatible with '-fsanitize={second}'")
    for name in chosen:
        if (
            name in ("pointer-compare", "pointer-subtract")
            and not settings.sanitisers & san.ADDRESS
        ):
            raise UsageError(f"'-fsanitize={name}' needs '-fsanitize=address'")
        is_lacking = name in ("leak", "thread") and architecture not in ("aarch64", "x86_64")
        if is_lacking or (name == "address" and settings.shadow_offset < 0):
            raise UsageError(f"'-fsanitize={name}' is not supported for {architecture}")
    reads_shadow = settings.most_inline_checks > 0 or settings.sanitised_parts & san.STACK != 0
    if "kernel-address" in chosen and reads_shadow and settings.shadow_offset < 0:
        raise UsageError(f"for {architecture}, these options need '-fasan-shadow-offset='")


def sanitiser_libraries(invocation: Invocation) -> tuple[list[str], list[str]]:
    """The linker's arguments before the inputs, and after them.

    A library that replaces `malloc` must be the first that the program loads.
    """
    settings, link = invocation.settings, invocation.link
    first: list[str] = []
    last: list[str] = []
    for name, bits in [("asan", san.USER_ADDRESS), ("tsan", san.THREAD), ("lsan", san.LEAK)]:
        if settings.sanitisers & bits and not first:
            if link.static or link.static_pie:
                raise UsageError(f"lib{name} cannot be linked with '-static'")
            first += [] if link.shared else [_installed(invocation, name, "_preinit.o")]
            first += _library(invocation, name)
    if settings.sanitisers & san.ANY_UNDEFINED & ~settings.trapping_sanitisers:
        last += _library(invocation, "ubsan")
    if any([argument.endswith(".a") for argument in first + last]):
        last += ["-ldl", "-lrt", "-lpthread", "-lm"]
    return first, last


def _library(invocation: Invocation, name: str) -> list[str]:
    link = invocation.link
    if not (link.static or link.static_pie or f"-static-lib{name}" in invocation.sanitiser_options):
        path = _installed(invocation, name, ".so")
        return ["--push-state", "--no-as-needed", path, "--pop-state"]
    if name == "ubsan":
        return [_installed(invocation, name, ".a")]
    if link.shared:  # the program has the one copy
        return []
    return ["--whole-archive", _installed(invocation, name, ".a"), "--no-whole-archive"]


def _installed(invocation: Invocation, name: str, suffix: str) -> str:
    from os.path import exists

    file = f"lib{name}{suffix}"
    for directory in invocation.program_directories + invocation.link.directories:
        if exists(f"{directory}/{file}"):
            return f"{directory}/{file}"
    path = invocation.system().find_library_file(file)
    if path is None:
        advice = "; '-fsanitize-trap=undefined' needs no library" if name == "ubsan" else ""
        raise UsageError(
            f"cannot find {file} for {invocation.triple}: install {_PACKAGES[name]} and "
            f"libgcc-12-dev (Debian, Ubuntu), or lib{name} and gcc (Fedora){advice}"
        )
    return path
