"""The `ourocc` command."""

import os

from ourocc.base import deferral
from ourocc.driver import invocation as iv
from ourocc.driver.command_line import parse_command_line
from ourocc.driver.files import describe, say, write_pieces
from ourocc.driver.invocation import Input, Invocation, UsageError
from ourocc.driver.jobs import FAILED, Job, refuse_to_overwrite_inputs


def main(arguments: list[str]) -> int:
    try:
        return _main(parse_command_line(arguments))
    except UsageError as error:
        say(2, f"ourocc: error: {error}\n")
    except OSError as failure:
        say(2, f"ourocc: error: {describe(failure)}\n")
    return FAILED


def _main(invocation: Invocation) -> int:
    invocation.add_default_directories()
    for option in [] if invocation.warnings.silent else invocation.cplusplus_options:
        # CMake and Meson look for these words.
        remark = f"command-line option '{option}' is valid for C++/ObjC++ but not for C"
        if invocation.warnings.all_are_errors:
            raise UsageError(remark)
        say(2, f"ourocc: warning: {remark}\n")
    if invocation.queries or invocation.verbose or invocation.dry_run:
        from ourocc.driver.queries import answer, banner, search_path

        if invocation.queries:
            say(1, answer(invocation, invocation.queries[0]) + "\n")
            return 0
        say(2, banner(invocation))
        if not invocation.inputs:
            return 0
        if invocation.verbose:
            say(2, search_path(invocation))
    if "-v" in invocation.assembler_arguments:  # once for the command, as build scripts read it
        from ourocc.asm.options import INSTRUCTIONS_BANNER

        say(2, INSTRUCTIONS_BANNER + "\n")
    jobs = _plan(invocation)
    links_outside = invocation.stage == iv.LINK and invocation.links_outside()
    if (len(jobs) > 1 or invocation.run or links_outside) and not invocation.dry_run:
        deferral.require_own_process()  # these start or become other processes
    status = 0 if invocation.dry_run else _run(invocation, jobs)
    if status != 0 or invocation.stage != iv.LINK:
        return status
    from ourocc.driver.linking import link

    succeeded, image = link(invocation, jobs)
    if image and invocation.run:
        from ourocc.driver.children import become

        become(b"".join(image), invocation.run_arguments)
    elif image:
        mode = 0o666 if invocation.link.relocatable else 0o777
        write_pieces(invocation.output or "a.out", image, mode)
    return 0 if succeeded else FAILED


def _run(invocation: Invocation, jobs: list[Job]) -> int:
    """Run every job, showing their messages in order. Returns the worst status."""
    if len(jobs) == 1:
        jobs[0].run()
    elif jobs:
        from ourocc.driver.parallel import run_in_parallel

        run_in_parallel(invocation, jobs)
    return max([job.status for job in jobs], default=0)


def _plan(invocation: Invocation) -> list[Job]:
    """Check the inputs and outputs before any work is done."""
    stage = invocation.stage
    files = [item for item in invocation.inputs if item.kind != iv.LINKER_OPTION]
    if not (invocation.inputs if stage == iv.LINK else files):
        raise UsageError("no input files")
    if invocation.run and (stage != iv.LINK or invocation.output or not invocation.run_arguments):
        raise UsageError("'-run' takes a source file, and makes no output")
    if stage >= iv.EMIT_OBJECT and invocation.prefixed("as"):
        raise UsageError(
            f"'-B' leads to {invocation.prefixed('as')}, but no other assembler is run"
        )
    if stage == iv.LINK and any([item.kind == iv.C_HEADER for item in files]):
        if any([item.kind != iv.C_HEADER for item in files]):
            raise UsageError("a header cannot be precompiled in a command that links")
        stage = invocation.stage = iv.EMIT_OBJECT
    jobs: list[Job] = []
    for item in files:
        if _is_translated(item, stage):
            jobs.append(Job(invocation, item))
        elif not os.path.exists(item.text):
            raise UsageError(f"{item.text}: No such file or directory")
        elif stage != iv.LINK and not invocation.warnings.silent:
            say(2, f"ourocc: warning: {item.text}: unused, because nothing is linked\n")
    if stage == iv.LINK:
        refuse_to_overwrite_inputs(invocation, invocation.output or "a.out")
    elif stage != iv.CHECK:
        if invocation.output and len(jobs) > 1:
            raise UsageError("'-o' cannot name the output of several files with '-c', '-S' or '-E'")
        for job in jobs:
            refuse_to_overwrite_inputs(invocation, job.output_path())
    refuse_to_overwrite_inputs(invocation, invocation.dependencies.file)
    return jobs


def _is_translated(item: Input, stage: int) -> bool:
    if item.kind == iv.IR:
        return stage != iv.PREPROCESS
    return item.is_source() and (item.kind != iv.ASSEMBLY or stage >= iv.EMIT_OBJECT)
