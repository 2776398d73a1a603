"""Runs a build twice in this process: forgetting everything before each unit, and not."""

import contextlib
import os
import shutil
import tempfile
import traceback
from dataclasses import dataclass
from pathlib import Path

from ourocc.base.render import render
from ourocc.driver import invocation as iv
from ourocc.driver import memories
from ourocc.driver.command_line import parse_command_line
from ourocc.driver.translation import Translation
from ourolab.fuzz.headers.builds import Step


@dataclass(frozen=True)
class Result:
    object: bytes | None
    messages: str
    dependencies: list[tuple[str, bool]]
    inclusions: list[tuple[int, str]]
    has_crashed: bool = False


def compile_unit(arguments: list[str]) -> Result:
    invocation = parse_command_line(arguments)
    invocation.add_default_directories()
    source = invocation.inputs[0]
    translation = Translation(invocation, source, Path(source.text).read_bytes())
    try:
        content = translation.run(min(invocation.stage, iv.EMIT_OBJECT))
        messages = render(translation.diagnostics)
    except Exception:
        return Result(None, traceback.format_exc(), [], [], has_crashed=True)
    return Result(content, messages, list(translation.headers.items()), translation.inclusions)


def write_files(files: dict[str, str | None], folder: Path) -> None:
    """Every file gets the same time, so that no edit shows there."""
    for name, text in files.items():
        path = folder / name
        if text is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            os.utime(path, (0, 0))


def run_build(steps: list[Step], folder: Path, is_warm: bool) -> list[Result]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    memories.forget()
    results = []
    with contextlib.chdir(folder):
        for step in steps:
            write_files(step.files, folder)
            if not is_warm:
                memories.forget()
            results.append(compile_unit(step.arguments))
    memories.forget()
    return results


def compare(steps: list[Step]) -> list[tuple[Result, Result]]:
    """What each unit gives when fresh, and when warm."""
    with tempfile.TemporaryDirectory(prefix="ourolab-") as scratch:
        folder = Path(scratch, "build")  # the same for both, as debugging information names it
        fresh = run_build(steps, folder, False)
        return list(zip(fresh, run_build(steps, folder, True), strict=True))
