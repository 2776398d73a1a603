"""Linking, through the system's `ld`."""

import os

from ourocc.driver.files import (
    default_signals,
    hold_signals,
    release_signals,
    say,
    unique_name,
    write_output,
)
from ourocc.driver.invocation import Invocation, UsageError
from ourocc.driver.jobs import Job, stem


def find_program(invocation: Invocation, name: str) -> str:
    for directory in invocation.program_directories:
        if os.access(os.path.join(directory, name), os.X_OK):
            return os.path.join(directory, name)
    is_native = invocation.system().architecture == os.uname().machine
    return name if is_native else f"{invocation.triple}-{name}"


def find_start_file(invocation: Invocation, name: str) -> str:
    for directory in invocation.program_directories:
        if os.path.exists(os.path.join(directory, name)):
            return os.path.join(directory, name)
    return invocation.system().find_library_file(name) or name


def linker_command(invocation: Invocation, objects: list[str], output: str) -> list[str]:
    """`objects` stand for the sources among the inputs, in order."""
    link = invocation.link
    system = invocation.system()
    is_static = (link.static or link.static_pie) and not link.shared
    is_pie = link.static_pie or (link.pie and not (link.shared or link.static or link.relocatable))
    command = [find_program(invocation, "ld." + link.linker if link.linker else "ld")]
    command += ["-m", system.emulation, "-o", output]
    if invocation.sysroot:
        command.append("--sysroot=" + invocation.sysroot)
    if link.relocatable:
        command.append("-r")
    else:
        command += ["--build-id", "--eh-frame-hdr", "--hash-style=gnu", "--as-needed"]
        command += ["-shared"] if link.shared else ["-pie"] if is_pie else []
        if is_static:
            command += ["-static", "--no-dynamic-linker"] if is_pie else ["-static"]
        elif not link.shared:
            command += ["-dynamic-linker", system.loader()]
    gcc = system.gcc_directories()
    environment = [path for path in os.environ.get("LIBRARY_PATH", "").split(":") if path]
    for directory in link.directories + environment + gcc + system.library_directories():
        command.append("-L" + directory)
    before: list[str] = []
    after: list[str] = []
    if link.start_files and not link.relocatable:
        entry = "crt1.o" if not is_pie else "rcrt1.o" if is_static else "Scrt1.o"
        before = ["crti.o"] if link.shared else [entry, "crti.o"]
        if gcc:
            variant = "S" if is_pie or link.shared else ""
            before.append(f"crtbegin{variant or ('T' if is_static else '')}.o")
            after.append(f"crtend{variant}.o")
        after.append("crtn.o")
    command += [find_start_file(invocation, name) for name in before]
    remaining = objects[::-1]
    command += [remaining.pop() if item.is_source() else item.text for item in invocation.inputs]
    if link.default_libraries and not link.relocatable:
        libraries = ["-lpthread"] * link.threads + ["-lc"] * link.c_library
        if gcc:
            libraries = ["-lgcc", "-lgcc_eh" if is_static else "-lgcc_s", *libraries]
        command += ["--start-group", *libraries, "--end-group"]
    return command + [find_start_file(invocation, name) for name in after]


def link(invocation: Invocation, jobs: list[Job]) -> tuple[bool, bytes | None]:
    """Whether the linker succeeded, and what it made: with `--version`, nothing."""
    folder = os.path.join(os.environ.get("TMPDIR") or "/tmp", unique_name())
    # The name of the output ends up in a shared library's version records.
    output = os.path.join(folder, os.path.basename(invocation.output) or "a.out")
    objects = [f"{folder}/{stem(job.source.text)[:200]}-{at}.o" for at, job in enumerate(jobs)]
    command = linker_command(invocation, objects, output)
    if invocation.verbose or invocation.dry_run:
        import shlex

        say(2, f" {shlex.join(command)}\n")
    if invocation.dry_run:
        return True, None
    signals = hold_signals()
    try:
        os.mkdir(folder, 0o700)
        for path, job in zip(objects, jobs, strict=True):
            write_output(path, job.object)
        status = _run(command, signals)
        if status != 0:
            say(2, f"ourocc: error: {command[0]} returned status {status}\n")
        if status != 0 or not os.path.exists(output):
            return status == 0, None
        with open(output, "rb") as file:
            return True, file.read()
    finally:
        if os.path.isdir(folder):
            for name in os.listdir(folder):
                os.unlink(os.path.join(folder, name))
            os.rmdir(folder)
        release_signals(signals)


def _run(command: list[str], mask: list[int]) -> int:
    try:
        process = os.posix_spawnp(
            command[0], command, os.environ, setsigmask=mask, setsigdef=default_signals()
        )
    except FileNotFoundError:
        raise UsageError(f"cannot find the linker '{command[0]}'; install binutils") from None
    return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
