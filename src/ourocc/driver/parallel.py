"""Translating several inputs at once, in child processes.

A child takes one input after another, so that it starts up and reads each header once.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`, for 5 ms
import gc
import os
import resource
from typing import Final, final

from ourocc.base import huge_pages, stopwatch
from ourocc.base.host import memory_file
from ourocc.driver import invocation as iv
from ourocc.driver.children import awaited_signals, heed_lifeline, tie
from ourocc.driver.files import hold_signals, release_signals, say, write_all
from ourocc.driver.invocation import Invocation
from ourocc.driver.jobs import INTERNAL_ERROR, Job, Task
from ourocc.driver.jobserver import Allowance

_TOKEN_POLL_SECONDS: Final = 0.02
_LARGEST_CHILD_KIB: Final = 256 << 10  # past this, it takes no more jobs
_WORD: Final = 4


@final
class _Child:
    """It is sent a job's number. The object and the messages come back in files in memory."""

    def __init__(self, team: _Team) -> None:
        self.index = -1  # of its job
        self.object = memory_file("object")
        self.messages = memory_file("messages")
        lifeline, held = os.pipe()
        heard, orders = os.pipe()
        self.held, self.orders = held, orders
        self.process = os.fork()
        if self.process == 0:
            status = INTERNAL_ERROR
            try:
                release_signals(team.mask)
                heed_lifeline()
                tie(lifeline, os.getpid())
                # If the command has gone already, this is what cuts the line.
                for child in [self, *team.children.values()]:
                    os.close(child.held)
                    os.close(child.orders)
                os.dup2(self.messages, 2)
                status = self.work(team, heard)
            finally:
                os._exit(status)
        os.close(lifeline)
        os.close(heard)

    def work(self, team: _Team, orders: int) -> int:
        """Returns the status of a job after which this process should take no other."""
        is_first = True
        while True:
            order = os.read(orders, _WORD)
            if not order:
                return 0
            planned = team.jobs[_number(order)]
            if not is_first:
                huge_pages.expect_more_jobs()
                gc.collect(0)
                stopwatch.begin_command()
            is_first = False
            job = planned.run_after_others()
            write_all(self.object, job.object)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            if job.status == INTERNAL_ERROR or peak > _LARGEST_CHILD_KIB:
                return job.status
            os.write(team.reporting, _word(os.getpid()) + _word(job.status))
            os.kill(os.getppid(), _signal.SIGCHLD)

    def begin(self, index: int) -> None:
        self.index = index
        os.write(self.orders, _word(index))

    def close(self) -> None:
        """This cuts its lifeline, which ends it."""
        for descriptor in (self.held, self.orders, self.object, self.messages):
            os.close(descriptor)


@final
class _Team:
    """Ending signals are held throughout, so that make gets its tokens back."""

    def __init__(self, jobs: list[Task], allowance: Allowance, mask: list[int]) -> None:
        self.jobs = jobs
        self.allowance = allowance
        self.mask = mask
        self.children: dict[int, _Child] = {}  # each has a job
        self.messages: dict[int, str] = {}
        self.started = 0
        reports, reporting = os.pipe()
        os.set_blocking(reports, False)
        self.reports, self.reporting = reports, reporting

    def run(self) -> None:
        awaited = awaited_signals(self.mask)
        shown = 0
        while shown < len(self.jobs):
            while self.started < len(self.jobs) and self.allowance.permits(len(self.children) + 1):
                child = _Child(self)
                self.children[child.process] = child
                self.give_job(child)
            self.allowance.shrink_to(len(self.children))
            if not (self.take_report() or self.take_ending()):
                arrived = _signal.sigtimedwait(awaited, _TOKEN_POLL_SECONDS)
                if arrived is not None and arrived.si_signo != _signal.SIGCHLD:
                    os.kill(os.getpid(), arrived.si_signo)  # which ends us once it is released
                    return
            while shown in self.messages:
                self.show(self.messages.pop(shown))
                shown += 1

    def give_job(self, child: _Child) -> None:
        child.begin(self.started)
        self.started += 1

    def take_report(self) -> bool:
        try:
            report = os.read(self.reports, 2 * _WORD)
        except BlockingIOError:
            return False
        child = self.children.get(_number(report[:_WORD]))
        if child is not None:
            self.finish_job(child, _number(report[_WORD:]))
            if self.started < len(self.jobs):
                self.give_job(child)
            else:
                self.children.pop(child.process).close()
                os.waitpid(child.process, 0)
        return True

    def take_ending(self) -> bool:
        process, wait_status = os.waitpid(-1, os.WNOHANG)
        if process in self.children:
            child = self.children.pop(process)
            self.finish_job(child, os.waitstatus_to_exitcode(wait_status))
            child.close()
        return process != 0

    def finish_job(self, child: _Child, status: int) -> None:
        job = self.jobs[child.index]
        job.object, job.status = _drain(child.object), status
        text = _drain(child.messages).decode("utf-8", "surrogateescape")
        if status < 0:
            text += f"ourocc: error: {job.name}: ended by signal {-status}\n"
            job.status = INTERNAL_ERROR
        self.messages[child.index] = text

    def show(self, text: str) -> None:
        """A reader that has stalled must not make the command deaf to signals."""
        if text:
            release_signals(self.mask)
            say(2, text)
            awaited_signals(self.mask)


def run_in_parallel(invocation: Invocation, jobs: list[Job]) -> None:
    shares_output = invocation.stage < iv.EMIT_ASSEMBLY and invocation.stage != iv.CHECK
    run_in_children([*jobs], 1 if shares_output else invocation.jobs)


def run_in_children(tasks: list[Task], wanted: int) -> None:
    """Messages are shown in the tasks' order. `wanted` is as for `Allowance`."""
    team = _Team(tasks, Allowance(wanted), hold_signals())
    try:
        team.run()
    finally:
        team.allowance.close()
        os.close(team.reports)
        os.close(team.reporting)
        release_signals(team.mask)


def _word(number: int) -> bytes:
    return number.to_bytes(_WORD, "little")


def _number(word: bytes) -> int:
    return int.from_bytes(word, "little")


def _drain(descriptor: int) -> bytes:
    """The file is left empty, for the next job."""
    with open(descriptor, "r+b", buffering=0, closefd=False) as file:
        file.seek(0)
        content = file.read()
        file.seek(0)
        file.truncate()
        return content
