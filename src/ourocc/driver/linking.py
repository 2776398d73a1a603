"""The link step: our own linker, in this process, unless -fuse-ld names another."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Final

from ourocc.driver.files import (
    hold_signals,
    is_same_file,
    release_signals,
    say,
    unique_name,
    write_output,
)
from ourocc.driver.invocation import Invocation, UsageError
from ourocc.driver.jobs import Job, stem
from ourocc.driver.sysroots import how_to_get_c_library

if TYPE_CHECKING:
    from ourocc.driver.runtime import Runtime

# Where GCC is not installed, the runtime library stands in for these.
_GCC_LIBRARIES: Final = ("-lgcc", "-lgcc_eh", "-lgcc_s", "-latomic", "-lssp_nonshared")


def find_program(invocation: Invocation, name: str) -> str:
    if invocation.prefixed(name):
        return invocation.prefixed(name)
    if name in ("ar", "as", "ld", "nm", "objcopy", "ranlib", "size", "strip"):
        beside = os.path.join(os.path.dirname(os.path.abspath(sys.argv[0])), "ourocc-" + name)
        return beside if os.access(beside, os.X_OK) else "ourocc-" + name
    is_native = invocation.system().architecture == os.uname().machine
    return name if is_native or name in ("ld.lld", "ld.mold") else f"{invocation.triple}-{name}"


def find_start_file(invocation: Invocation, name: str) -> str:
    path = invocation.prefixed(name) or invocation.system().find_library_file(name)
    if path is None and not invocation.dry_run and not invocation.queries:
        if invocation.system().lacks_c_library() and not os.path.exists(name):
            raise UsageError(f"cannot find {name}; {how_to_get_c_library(invocation.triple)}")
    return path or name


def _openmp_library(invocation: Invocation) -> str:
    is_static = invocation.link.static or invocation.link.static_pie
    name = "libgomp.a" if is_static else "libgomp.so.1"
    path = invocation.system().find_library_file(name)
    if path is None:
        package = "libgcc-12-dev" if is_static else "libgomp1"
        raise UsageError(f"cannot find {name} for {invocation.triple}: install {package} (Debian)")
    return path


def linker_arguments(
    invocation: Invocation, objects: list[str], output: str, folder: str = ""
) -> list[str]:
    """`objects` stand for the sources among the inputs. The runtime's libraries are in `folder`."""
    from ourocc.driver.runtime import GUEST_UNWINDER, HELPERS, PROFILER, UNWINDER

    link = invocation.link
    system = invocation.system()
    is_static = (link.static or link.static_pie) and not link.shared
    is_pie = link.static_pie or (link.pie and not (link.shared or link.static or link.relocatable))
    command = ["-m", system.emulation, "-o", output]
    if invocation.sysroot:
        command.append("--sysroot=" + invocation.sysroot)
    if invocation.settings.debug_compression:
        command.append("--compress-debug-sections=" + invocation.settings.debug_compression)
    if link.relocatable:
        command.append("-r")
    else:
        hosted = ["--build-id", "--eh-frame-hdr", "--hash-style=gnu", "--as-needed"]
        command += ["-nostdlib"] if system.is_bare else hosted
        if system.architecture == "aarch64" and invocation.fixes_erratum_843419:
            command.append("--fix-cortex-a53-843419")
        command += ["-shared"] if link.shared else ["-pie"] if is_pie else []
        if is_static:
            command += ["-static", "--no-dynamic-linker"] if is_pie else ["-static"]
        elif not link.shared:
            command += ["-dynamic-linker", system.loader()]
    gcc = system.gcc_directories()
    environment = [path for path in os.environ.get("LIBRARY_PATH", "").split(":") if path]
    prefixes = [each for each in invocation.prefixes() if each.endswith("/")]
    for directory in link.directories + prefixes + environment + gcc + system.library_directories():
        command.append("-L" + directory)
    has_start_files = link.start_files and not link.relocatable
    if has_start_files and system.is_bare:
        has_start_files, start = False, find_start_file(invocation, "crt0.o")
        command += [start] if start != "crt0.o" else []
    elif has_start_files:
        entry = "crt1.o" if not is_pie else "rcrt1.o" if is_static else "Scrt1.o"
        if invocation.settings.counts_calls:
            entry = "grcrt1.o" if entry == "rcrt1.o" else "gcrt1.o"
        names = ["crti.o"] if link.shared else [entry, "crti.o"]
        command += [find_start_file(invocation, name) for name in names]

    # glibc unwinds a dynamic program with libgcc_s.so.1, so its handlers must use that one too.
    unwinder = os.path.join(folder, UNWINDER if is_static else GUEST_UNWINDER)
    if not (is_static or invocation.static_libgcc):
        unwinder = system.find_library_file("libgcc_s.so.1") or unwinder
    support = [os.path.join(folder, HELPERS), unwinder]
    profiler, is_profiled = os.path.join(folder, PROFILER), invocation.profile.generates
    sanitisers: list[str] = []
    if invocation.settings.sanitisers and link.default_libraries and not link.relocatable:
        from ourocc.driver.sanitisers import sanitiser_libraries

        before_inputs, sanitisers = sanitiser_libraries(invocation)
        command += before_inputs
    remaining = objects[::-1]
    for item in invocation.inputs:
        if item.is_source():
            command.append(remaining.pop())
        elif item.text in _GCC_LIBRARIES and not gcc:
            command += (
                support[:1] if item.text != "-lgcc_s" and item.text != "-lgcc_eh" else support
            )
        elif item.text == "-lgcov":  # GCC's own is for the objects that GCC has compiled
            command += [item.text, profiler] if gcc and not is_profiled else [profiler]
        else:
            command.append(item.text)
    if link.default_libraries and not link.relocatable:
        has_c_library = not system.is_bare or system.find_library_file("libc.a") is not None
        libraries = ["-lpthread"] * link.threads + ["-lc"] * (link.c_library and has_c_library)
        command += sanitisers + [profiler] * is_profiled
        command += [_openmp_library(invocation)] if invocation.language.openmp else []
        if (
            invocation.language.unsafe_math and not link.shared
        ):  # a library must not change its host
            command += ["-u", "__ourocc_fast_math"]
        command += [
            "--start-group",
            support[0],
            *libraries,
            "--as-needed",
            support[1],
            "--end-group",
        ]
    return command + ([find_start_file(invocation, "crtn.o")] if has_start_files else [])


def link(invocation: Invocation, jobs: list[Job]) -> tuple[bool, list[bytes]]:
    """Whether the linker succeeded, and the pieces of what it made: with `--version`, nothing."""
    from ourocc.driver.runtime import Runtime
    from ourocc.driver.tools.linker import run_linker

    if invocation.links_outside():
        return _link_outside(invocation, jobs, Runtime(invocation.triple, {}).suit(invocation))
    objects: dict[str, bytes] = {}
    taken = {item.text for item in invocation.inputs}
    for job in jobs:
        name = stem(job.source.text).lstrip("-@") + ".o"
        while name in objects or name in taken:
            name = "./" + name
        objects[name] = job.object
    arguments = linker_arguments(invocation, list(objects), invocation.output or "a.out")
    if _only_shown(invocation, ["ourocc-ld", *arguments]):
        return True, []
    runtime = Runtime(invocation.triple, objects, invocation).suit(invocation)
    succeeded, result = run_linker(arguments, runtime)
    return succeeded, result.pieces


def _only_shown(invocation: Invocation, command: list[str]) -> bool:
    if invocation.verbose or invocation.dry_run:
        import shlex

        say(2, f" {shlex.join(command)}\n")
    return invocation.dry_run


def _link_outside(
    invocation: Invocation, jobs: list[Job], runtime: Runtime
) -> tuple[bool, list[bytes]]:
    from ourocc.driver.runtime import LIBRARIES

    folder = os.path.join(os.environ.get("TMPDIR") or "/tmp", unique_name())
    # The name of the output ends up in a shared library's version records.
    output = os.path.join(folder, os.path.basename(invocation.output) or "a.out")
    objects = [f"{folder}/{stem(job.source.text)[:200]}-{at}.o" for at, job in enumerate(jobs)]
    libraries = [f"{folder}/{name}" for name in LIBRARIES]
    command = [find_program(invocation, ("ld." + invocation.link.linker).rstrip("."))]
    command += linker_arguments(invocation, objects, output, folder)
    if _only_shown(invocation, command):
        return True, []
    _spare_inputs(command[1:], invocation.output or "a.out")
    files = {path: job.object for path, job in zip(objects, jobs, strict=True)}
    files.update(
        {path: runtime.archive(os.path.basename(path)) for path in libraries if path in command}
    )
    signals = hold_signals()
    try:
        os.mkdir(folder, 0o700)
        for path, content in files.items():
            write_output(path, content)
        status = _run(command, signals)
        if status != 0:
            say(2, f"ourocc: error: {command[0]} returned status {status}\n")
        if status != 0 or not os.path.exists(output):
            return status == 0, []
        with open(output, "rb") as file:
            return True, [file.read()]
    finally:
        if os.path.isdir(folder):
            for name in os.listdir(folder):
                os.unlink(os.path.join(folder, name))
            os.rmdir(folder)
        release_signals(signals)


def _spare_inputs(arguments: list[str], output: str) -> None:
    from ourocc.link.loader import named_files

    for path in named_files(arguments) if os.path.isfile(output) else []:
        if is_same_file(output, path):
            raise UsageError(f"input file '{path}' is the same as the output file")


def _run(command: list[str], mask: list[int]) -> int:
    from ourocc.driver.children import run_program

    try:
        return run_program(command, mask)
    except FileNotFoundError:
        raise UsageError(f"cannot find the linker '{command[0]}'") from None
