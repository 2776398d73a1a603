"""What the options that only ask a question print.

Build systems know a compiler by words in its banners. Ours carry those words, truthfully.
"""

from ourocc import __version__
from ourocc.driver import option_table as table
from ourocc.driver.hints import ALREADY_SO, every_hint
from ourocc.driver.invocation import Invocation
from ourocc.driver.linking import find_program, find_start_file
from ourocc.driver.system import package_directory
from ourocc.launch import is_compiled
from ourocc.preprocess.headers import Headers
from ourocc.preprocess.predefined import GCC_VERSION


def answer(invocation: Invocation, query: str) -> str:
    system = invocation.system()
    name, _, value = query.partition("=")
    if name == "--help":
        return _help()
    if name == "--list-passes":
        from ourocc.opt.passes import PASSES

        return "\n".join([f"{each.name:18} {each.purpose}" for each in PASSES.values()])
    if name == "--version":
        mode = "compiled" if is_compiled() else "interpreted"
        return (
            f"ourocc {__version__} ({mode}), compatible with GCC {GCC_VERSION}\n"
            "It takes the options of the Free Software Foundation's compiler, but is not their "
            "work.\nReleased under the MIT licence, with no warranty."
        )
    if name == "-Wa,--version":
        from ourocc.asm.options import VERSION_BANNER

        return VERSION_BANNER
    if name == "-print-file-name":
        from ourocc.driver.runtime import PROFILER, Runtime

        if value == PROFILER:
            return Runtime(invocation.triple, {}).archive_path(PROFILER)
        is_ours = value in ("include", "")
        return package_directory(value) if is_ours else find_start_file(invocation, value)
    if name == "-print-libgcc-file-name":
        from ourocc.driver.runtime import HELPERS, Runtime

        return Runtime(invocation.triple, {}).suit(invocation).archive_path(HELPERS)
    if name == "-print-prog-name":
        return find_program(invocation, value)
    if name == "-print-search-dirs":
        programs = ":".join(invocation.program_directories)
        libraries = ":".join(system.gcc_directories() + system.library_directories())
        return f"install: {package_directory('')}\nprograms: ={programs}\nlibraries: ={libraries}"
    return {
        "-dumpfullversion": GCC_VERSION,
        "-dumpmachine": invocation.triple,
        "-dumpversion": GCC_VERSION.partition(".")[0],
        "-print-multi-directory": ".",
        "-print-multi-lib": ".;",
        "-print-multi-os-directory": system.os_directory(),
        "-print-multiarch": system.multiarch
        if system.has_multiarch() and not system.is_bare
        else "",
        "-print-sysroot": invocation.sysroot,
    }[name]


def banner(invocation: Invocation) -> str:
    """What -v says first."""
    return (
        f"Target: {invocation.triple}\nThread model: posix\n"
        f"gcc version {GCC_VERSION} compatible (ourocc {__version__})\n"
    )


def search_path(invocation: Invocation) -> str:
    headers = Headers(invocation.preprocessor)
    lines = [" " + (path.rstrip("/") or "/") for path in headers.search_path]
    lines.insert(headers.first_angled, "#include <...> search starts here:")
    return "\n".join(['#include "..." search starts here:', *lines, "End of search list.\n"])


def _help() -> str:
    lines = [
        "Usage: ourocc [options] file...",
        "       ourocc [options] -run file.c [arguments]",
        "",
    ]
    for name, (kind, _, text) in table.OPTIONS.items():
        if kind == table.VALUE or kind == table.SPECIAL_VALUE:
            name += "<value>"
        elif kind in (table.SWITCH, table.INVERSE, table.FEATURE, table.PASS):
            name = f"{name[:2]}[no-]{name[2:]}"
        lines.append(f"  {name.ljust(35)} {text}")
    from textwrap import fill

    for title, names in [
        ("Tuning hints, which are accepted and change nothing:", every_hint()),
        ("Always in force:", ALREADY_SO.split()),
    ]:
        listing = fill(" ".join(sorted(names)), 96, break_on_hyphens=False)
        lines += ["", title, "  " + listing.replace("\n", "\n  ")]
    return "\n".join(lines)
