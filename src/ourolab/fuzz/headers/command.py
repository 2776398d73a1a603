"""`ourolab fuzz-headers`."""

import itertools
import shlex
import sys
import time
from pathlib import Path

import click

from ourolab.fuzz.headers.builds import Step, draw_build


def _save(steps: list[Step], folder: Path, messages: tuple[str, str]) -> None:
    """A folder for each step, with the files that it changes."""
    from ourolab.fuzz.headers.trial import write_files

    for number, step in enumerate(steps):
        write_files(step.files | {"command": shlex.join(step.arguments)}, folder / str(number))
    write_files({"fresh.txt": messages[0], "warm.txt": messages[1]}, folder)


@click.command("fuzz-headers")
@click.option("--seconds", default=60.0, show_default=True, help="How long to go on.")
@click.option("--seed", default=0, show_default=True, help="That of the first build.")
@click.option("--units", default=30, show_default=True, help="In each build.")
@click.option(
    "--findings", type=click.Path(path_type=Path), default="findings", help="Where to put them."
)
def fuzz_headers(seconds: float, seed: int, units: int, findings: Path) -> None:
    """Check that reusing headers changes nothing, in the ourocc that Python imports."""
    from ourolab.fuzz.headers.trial import compare

    deadline = time.monotonic() + seconds
    tried = compiled = found = 0
    for each in itertools.count(seed):
        steps = draw_build(each, units)
        for number, (fresh, warm) in enumerate(compare(steps)):
            tried += 1
            compiled += fresh.object is not None
            if fresh != warm or warm.has_crashed:
                folder = findings / f"headers-{each}"
                _save(steps[: number + 1], folder, (fresh.messages, warm.messages))
                fault = "crashes" if warm.has_crashed else "differs from a fresh compile"
                click.echo(f"{folder}: unit {number} {fault}")
                found += 1
                break
        if time.monotonic() > deadline:
            break
    click.echo(f"Seeds {seed} to {each}: {tried} units, {compiled} without errors, {found} found")
    sys.exit(1 if found else 0)
