"""Configuring and building a tree that uses Kbuild: Linux, or BusyBox."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path

import click

from ourolab.process import Outcome, locate, run_counted, run_or_stop
from ourolab.suites.model import Target

_HOURS = 6 * 60 * 60
# Without these, each run would relink the kernel to change its date.
_IDENTITY = {"TIMESTAMP": "2025-01-01", "USER": "ourolab", "HOST": "ourolab", "VERSION": "1"}


@dataclass(frozen=True)
class Toolchain:
    """A compiler, a linker and their utilities. objdump and readelf are always the system's."""

    target: Target
    cc: list[str]
    ld: list[str]
    # By the name of make's variable. Those that are left out are the system's.
    utilities: dict[str, list[str]] = field(default_factory=dict)

    @property
    def prefix(self) -> str:
        return "" if self.target.is_native else f"{self.target.triple}-"


@dataclass(frozen=True)
class Kbuild:
    source: Path
    folder: Path
    arch: str
    toolchain: Toolchain
    jobs: int

    def make(self, *goals: str) -> Outcome:
        """Its messages go to a log in the folder. After an error it goes on, to find the rest."""
        self.folder.mkdir(parents=True, exist_ok=True)
        command = [
            *[locate("make"), "-sk", f"-j{self.jobs}", "-C", str(self.source), f"O={self.folder}"],
            f"ARCH={self.arch}",
            f"CROSS_COMPILE={self.toolchain.prefix}",
            f"CC={shlex.join(self.toolchain.cc)}",
            f"LD={shlex.join(self.toolchain.ld)}",
            *[f"{name}={shlex.join(words)}" for name, words in self.toolchain.utilities.items()],
            "HOSTCC=gcc",
            *[f"KBUILD_BUILD_{name}={value}" for name, value in _IDENTITY.items()],
            *goals,
        ]
        outcome = run_counted([command], self.folder, _HOURS)
        log = self.folder / f"make-{goals[0]}.log"
        log.write_text(f"{shlex.join(command)}\n{messages_of(outcome)}")
        if not outcome.ok:
            raise click.ClickException(f"make {goals[0]}: {outcome.complaint()}\nSee {log}")
        return outcome

    def configure(self, base: str, options: list[str], settle: str) -> None:
        """Make `base`, set options such as `SMP=y`, and let the goal `settle` do the rest."""
        self.make(base)
        path = self.folder / ".config"
        wanted = dict(f"CONFIG_{option}".split("=", 1) for option in options)
        kept = [line for line in path.read_text().splitlines() if _option_in(line) not in wanted]
        added = [f"# {n} is not set" if v == "n" else f"{n}={v}" for n, v in wanted.items()]
        path.write_text("\n".join(kept + added) + "\n")
        self.make(settle)
        # Kconfig drops an option without a word when the toolchain fails a probe.
        if missing := self.lacks(options):
            raise click.ClickException(f"Kconfig dropped {', '.join(missing)}")

    def lacks(self, options: list[str]) -> list[str]:
        lines = (self.folder / ".config").read_text().splitlines()
        return [each for each in options if each[-2:] != "=n" and f"CONFIG_{each}" not in lines]

    def text_bytes(self, archive: str) -> int:
        """Of the objects, since a linker script pads the program's own section."""
        size = [f"{self.toolchain.prefix}size", "-A", archive]
        rows = [line.split() for line in messages_of(run_or_stop(size, self.folder)).splitlines()]
        return sum(int(row[1]) for row in rows if len(row) == 3 and ".text" in row[0])


def messages_of(outcome: Outcome) -> str:
    return outcome.stdout.decode(errors="replace") + outcome.stderr


def _option_in(line: str) -> str:
    return line.removeprefix("# ").replace("=", " ").partition(" ")[0]
