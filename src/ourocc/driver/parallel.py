"""Translating several inputs at once, each in a child process."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`, for 5 ms
import os
from typing import Final, final

from ourocc.base.host import memory_file
from ourocc.driver import invocation as iv
from ourocc.driver.children import awaited_signals, heed_lifeline, tie
from ourocc.driver.files import hold_signals, release_signals, say, write_all
from ourocc.driver.invocation import Invocation
from ourocc.driver.jobs import INTERNAL_ERROR, Job
from ourocc.driver.jobserver import Allowance

_TOKEN_POLL_SECONDS: Final = 0.02


@final
class _Child:
    """A process that runs one job. Its object and messages come back in files in memory."""

    def __init__(self, job: Job, others: list[_Child], mask: list[int]) -> None:
        self.job = job
        self.object = memory_file("object")
        self.messages = memory_file("messages")
        lifeline, held = os.pipe()
        self.held = held
        self.process = os.fork()
        if self.process == 0:
            status = INTERNAL_ERROR
            try:
                release_signals(mask)
                heed_lifeline()
                tie(lifeline, os.getpid())
                # If the command has gone already, this is what cuts the line.
                for descriptor in [held, *[other.held for other in others]]:
                    os.close(descriptor)
                os.dup2(self.messages, 2)
                job.run()
                write_all(self.object, job.object)
                status = job.status
            finally:
                os._exit(status)
        os.close(lifeline)

    def finish(self, wait_status: int) -> str:
        """Take the results. Returns the messages."""
        job = self.job
        os.close(self.held)
        job.object = _drain(self.object)
        messages = _drain(self.messages).decode("utf-8", "surrogateescape")
        job.status = os.waitstatus_to_exitcode(wait_status)
        if job.status < 0:
            messages += f"ourocc: error: {job.source.text}: ended by signal {-job.status}\n"
            job.status = INTERNAL_ERROR
        return messages


def _drain(descriptor: int) -> bytes:
    with open(descriptor, "rb") as file:
        file.seek(0)
        return file.read()


def run_in_parallel(invocation: Invocation, jobs: list[Job]) -> None:
    shares_output = invocation.stage < iv.EMIT_ASSEMBLY and invocation.stage != iv.CHECK
    allowance = Allowance(1 if shares_output else invocation.jobs)
    running: dict[int, tuple[int, _Child]] = {}
    messages: dict[int, str] = {}
    started = shown = 0
    mask = hold_signals()  # until make has its tokens back
    try:
        awaited = awaited_signals(mask)
        while shown < len(jobs):
            while started < len(jobs) and allowance.permits(len(running) + 1):
                child = _Child(jobs[started], [other for _, other in running.values()], mask)
                running[child.process] = (started, child)
                started += 1
            allowance.shrink_to(len(running))
            process, wait_status = os.waitpid(-1, os.WNOHANG)
            if process in running:
                index, child = running.pop(process)
                messages[index] = child.finish(wait_status)
            elif not process:
                arrived = _signal.sigtimedwait(awaited, _TOKEN_POLL_SECONDS)
                if arrived is not None and arrived.si_signo != _signal.SIGCHLD:
                    os.kill(os.getpid(), arrived.si_signo)  # which ends us once it is released
                    return
            while shown in messages:
                _show(messages.pop(shown), mask)
                shown += 1
    finally:
        allowance.close()
        release_signals(mask)


def _show(text: str, mask: list[int]) -> None:
    """A reader that has stalled must not make the command deaf to signals."""
    if text:
        release_signals(mask)
        say(2, text)
        awaited_signals(mask)
