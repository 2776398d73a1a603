"""The options for profiles: where a unit's profile lies, and which of its functions are in it."""

import os

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.source import NO_POSITION
from ourocc.driver import invocation as iv
from ourocc.driver.files import describe, write_output
from ourocc.driver.invocation import Invocation, ProfileOptions
from ourocc.driver.jobs import stem
from ourocc.ir import symbols
from ourocc.ir.symbols import Module
from ourocc.ir.values import Function, Value
from ourocc.opt.profile.annotate import Annotator
from ourocc.opt.profile.format import DamagedProfile, Record, identity_of, read_profile
from ourocc.opt.profile.instrument import PREFIX, instrument
from ourocc.preprocess.headers import read_file


def apply_profile_options(
    module: Module, invocation: Invocation, source: str, diagnostics: Diagnostics
) -> None:
    """To a module that no pass has changed."""
    options = invocation.profile
    if PREFIX + "unit" in module.symbols:  # it is IR that has its counters already
        return
    diagnostics.begin("profile")
    functions = _counted_functions(module, options, diagnostics)
    name = _name_of(invocation, source)
    if options.is_used and functions:
        path = options.used_path
        if not os.path.isfile(path):
            path = _path_of(name, path or options.directory, options.prefix_path)
        _use(module, functions, path, options, diagnostics)
    returns = None
    if module.options.settings.notes_lines:
        returns = _write_notes(module, functions, name, options, diagnostics)
    if options.generates and module.functions():
        is_atomic = options.update != "single" if options.update else invocation.link.threads
        path = _path_of(name, options.directory, options.prefix_path)
        has_values = options.counts_values if options.has_values is None else options.has_values
        instrument(module, functions, path, has_values, is_atomic, returns)


def _write_notes(
    module: Module,
    functions: dict[int, Function],
    name: str,
    options: ProfileOptions,
    diagnostics: Diagnostics,
) -> tuple[Record, list[Value]]:
    """Returns what the profile needs beyond its usual counters."""
    from ourocc.coverage.notes import UNIT, checksum_of, write_notes
    from ourocc.coverage.noting import Noter

    if functions and not module.source_marks:
        raise CompileError(NO_POSITION, "'-ftest-coverage' needs C, and this is IR")
    noter = Noter(diagnostics.sources, options.has_absolute_paths)
    for identity, function in functions.items():
        noter.add(identity, function)
    module.source_marks.clear()
    data = write_notes(noter.notes)
    try:
        write_output(options.notes_path or name + ".gcno", data)
    except OSError as error:
        raise CompileError(NO_POSITION, describe(error)) from None
    return Record(UNIT, checksum_of(data), len(noter.counted_calls), 0), noter.counted_calls


def _name_of(invocation: Invocation, source: str) -> str:
    """What GCC calls a translation's auxiliary files, less their suffix."""
    output = "" if invocation.output in ("-", os.devnull) else invocation.output
    if invocation.stage != iv.LINK:
        return os.path.splitext(output)[0] or stem(source)
    program = "a" if output in ("", "a.out") else output
    is_namesake = invocation.profile.has_one_input and stem(program) == stem(source)
    return os.path.splitext(program)[0] if is_namesake else f"{program}-{stem(source)}"


def _path_of(name: str, directory: str, prefix: str) -> str:
    whole = os.path.join(os.getcwd(), name) + ".gcda"
    if not directory:
        return whole
    if os.path.isabs(name):
        return f"{directory}/{whole}"
    if prefix and whole.startswith(prefix):
        whole = whole[len(prefix) :].lstrip("/")
    return directory + "/" + "#".join(["^" if part == ".." else part for part in whole.split("/")])


def _counted_functions(
    module: Module, options: ProfileOptions, diagnostics: Diagnostics
) -> dict[int, Function]:
    """By their identities."""
    functions: dict[int, Function] = {}
    for key, symbol in module.symbols.items():
        if symbol.function is None or symbol.has(symbols.NAKED | symbols.UNCOUNTED):
            continue
        if options.filters or options.exclusions:
            path = diagnostics.sources.locate(symbol.position).path
            is_wanted = not options.filters or _matches(options.filters, path)
            if not is_wanted or _matches(options.exclusions, path):
                continue
        functions[identity_of(module, key, symbol)] = symbol.function
    return functions


def _matches(patterns: str, path: str) -> bool:
    import re

    for pattern in [each for each in patterns.split(";") if each]:
        try:
            if re.search(r"\[[:.=][^]]*[:.=]\]", pattern):
                raise re.error("POSIX's named classes are not supported")
            if re.search(pattern, path):
                return True
        except re.error as error:
            message = f"invalid regular expression '{pattern}' for a profile's files: {error}"
            raise CompileError(NO_POSITION, message) from None
    return False


def _use(
    module: Module,
    functions: dict[int, Function],
    path: str,
    options: ProfileOptions,
    diagnostics: Diagnostics,
) -> None:
    try:
        profile = read_profile(read_file(path)[0])
    except OSError as error:
        diagnostics.warn("missing-profile", NO_POSITION, f"no profile: {describe(error)}")
        return
    except DamagedProfile as damage:
        diagnostics.warn("coverage-mismatch", NO_POSITION, f"the profile '{path}' {damage}")
        return
    annotator = Annotator(module, profile.total)
    annotator.is_partial = options.is_partial
    has_values = options.reads_values if options.has_values is None else options.has_values
    annotator.has_values = has_values and options.promotes_calls
    annotator.is_exact = options.reproducible != "serial"
    for identity, function in functions.items():
        symbol, record = function.symbol, profile.records.get(identity)
        if record is None:
            if not symbol.has(symbols.DECLARED_INLINE):  # which may have no body at -O0
                message = f"'{symbol.name}' is not in the profile '{path}'"
                diagnostics.warn("missing-profile", symbol.position, message)
        elif not annotator.annotate(function, record):
            message = f"'{symbol.name}' has changed since the profile '{path}' was made"
            diagnostics.warn("coverage-mismatch", symbol.position, message)
