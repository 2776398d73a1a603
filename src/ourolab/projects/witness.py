"""Whether GCC gives the warnings that a build brought, asked without building it with GCC.

The build runs the compiler through a script that keeps each command that warns. Only those are
put to GCC, and each warning only once.
"""

import os
import re
import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ourolab.process import run
from ourolab.suites.judge import Status, Verdict
from ourolab.suites.warnings import warnings_in

_SCRIPT = """#!/bin/sh
{{ said=$({compiler} "$@" 2>&1 >&3 3>&-); status=$?; }} 3>&1
[ -z "$said" ] || printf '%s\\n' "$said" >&2
case $said in *warning:*|*-Werror*) printf '%s\\0' "$PWD" "$said" "$@" > "$(mktemp -p {kept})"; esac
exit $status
"""
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_NAMES_AN_OUTPUT = ("-o", "-MF", "-MT", "-MQ")
_ASKS_FOR_OUTPUT = (*_NAMES_AN_OUTPUT, "-MD", "-MMD", "-MP", "-Wp,-M")


@dataclass(frozen=True)
class Witness:
    folder: Path  # the build must be able to write here

    def stand_in(self, compiler: list[str]) -> list[str]:
        """The command for the build. It has the compiler's name, which build systems read."""
        kept, script = self.folder / "commands", self.folder / Path(compiler[0]).name
        kept.mkdir(parents=True, exist_ok=True)
        script.write_text(
            _SCRIPT.format(compiler=shlex.join(compiler), kept=shlex.quote(str(kept)))
        )
        script.chmod(0o755)
        return [str(script)]

    def verdicts(self, project: str, oracle: list[str]) -> list[Verdict]:
        """One for each warning, by file, line and option."""
        judged: dict[str, Verdict] = {}
        for record in sorted(self.folder.glob("commands/*"), key=os.path.getmtime):
            where, said, *words = os.fsdecode(record.read_bytes()).split("\0")[:-1]
            said = _COLOUR.sub("", said)
            # The source of a probe is gone by now.
            if not any(
                word.endswith((".c", ".S")) and Path(where, word).exists() for word in words
            ):
                continue
            new = set(warnings_in(said)) - set(judged)
            command = [*oracle, *_without_outputs(words), "-fdiagnostics-color=never"]
            unmatched = _not_given(new, command, Path(where))
            for warning in sorted(new):
                name = f"{project}/{warning}"
                log = f"cd {shlex.quote(where)}; {shlex.join(command)}\n{said}\n"
                judged[warning] = (
                    Verdict(name, Status.FAIL, "GCC does not give this warning", log)
                    if warning in unmatched
                    else Verdict(name, Status.PASS)
                )
        return list(judged.values())


def _without_outputs(words: list[str]) -> list[str]:
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if before not in _NAMES_AN_OUTPUT and not word.startswith(_ASKS_FOR_OUTPUT)
    ]


def _not_given(warnings: set[str], command: list[str], where: Path) -> set[str]:
    """GCC's front end is asked first, since it costs a tenth as much."""
    with tempfile.TemporaryDirectory(prefix="ourolab-") as scratch:
        for ending in (["-fsyntax-only"], ["-o", f"{scratch}/output"]):
            if warnings:
                warnings = warnings - set(warnings_in(run(command + ending, where).stderr))
    return warnings
