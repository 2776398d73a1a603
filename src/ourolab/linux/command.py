"""`ourolab test linux`."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import click

from ourolab.linux import guests
from ourolab.linux.kbuild import Kbuild, Toolchain, messages_of
from ourolab.linux.machines import MACHINES, Machine
from ourolab.process import command_words, processor_count
from ourolab.projects.witness import Witness
from ourolab.sources import linux_source
from ourolab.suites import report
from ourolab.suites.judge import Status
from ourolab.suites.model import ARCHITECTURES, Target

# What x86-64's defconfig has only if the toolchain passes a probe.
_HARDENING = """MITIGATION_RETPOLINE=y MITIGATION_RETHUNK=y UNWINDER_ORC=y X86_KERNEL_IBT=y
    STACKPROTECTOR_STRONG=y CALL_PADDING=y""".split()
_UTILITIES = ["ar", "nm", "objcopy", "strip"]
_SANITISERS = """SYSFS=y SLUB_TINY=n KASAN=y KASAN_GENERIC=y KASAN_INLINE=y KASAN_STACK=y UBSAN=y
    UBSAN_BOUNDS=y UBSAN_SHIFT=y UBSAN_BOOL=y UBSAN_SIGNED_WRAP=n""".split()


@dataclass(frozen=True)
class Built:
    cpu_seconds: float
    text_bytes: int
    is_whole: bool  # it began with an empty folder
    objtool_warnings: list[str]

    def __str__(self) -> str:
        kind = "" if self.is_whole else " (resumed)"
        return f"{self.cpu_seconds:.1f} s of CPU{kind}, {self.text_bytes:,} bytes of .text"


@click.command()
@click.option("--target", "architecture", default="x86_64", type=click.Choice(ARCHITECTURES))
@click.option("--cc", help="The compiler to test, in one or more words.  [default: ourocc]")
@click.option("--ld", default="ourocc-ld", show_default=True, help="The linker to test.")
@click.option(
    "--binutils",
    default="ourocc-",
    show_default=True,
    metavar="PREFIX",
    help="What comes before the names of the ar, nm, objcopy and strip to test.",
)
@click.option("--defconfig", is_flag=True, help="x86-64's full kernel, booted to BusyBox.")
@click.option("--sanitise", is_flag=True, help="With KASAN and UBSAN, and faults for them to find.")
@click.option("--compare", is_flag=True, help="Build with GCC too, and give the ratios.")
@click.option(
    "--warnings", is_flag=True, help="Fail if it brings a warning that GCC does not give."
)
@click.option(
    "--keep",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="Build in this folder and keep it. A later run resumes there.",
)
@click.option("--jobs", "-j", default=processor_count, type=click.IntRange(1))
@click.option("--timeout", default=300.0, show_default=True, help="Seconds for the boot.")
def linux(
    architecture: str,
    cc: str | None,
    ld: str,
    binutils: str,
    defconfig: bool,
    sanitise: bool,
    compare: bool,
    warnings: bool,
    keep: Path | None,
    jobs: int,
    timeout: float,
) -> None:
    """Build Linux 6.12 and boot it under QEMU."""
    if defconfig and architecture != "x86_64":
        raise click.UsageError("--defconfig is for x86_64 only")
    if defconfig and sanitise:
        raise click.UsageError("--sanitise is for the small configuration only")
    target, machine = Target(architecture), MACHINES[architecture]
    utilities = {name.upper(): command_words(binutils + name) for name in _UTILITIES}
    tested = Toolchain(target, command_words(cc or target.compiler()), command_words(ld), utilities)
    command_words(machine.emulator)  # better missed now than after the build
    options = _HARDENING if defconfig else machine.small_configuration() + _SANITISERS * sanitise
    source = linux_source()
    # It is removed only on success, since the logs are in it.
    folder = keep or Path(tempfile.mkdtemp(prefix="ourolab-linux-"))
    witness = Witness(folder / "tested/warned")
    if warnings:
        shutil.rmtree(folder / "tested", ignore_errors=True)  # a resumed build would not warn again
        tested = replace(tested, cc=witness.stand_in(tested.cc))
    kernel = Kbuild(source, folder / "tested", machine.arch, tested, jobs)
    ours = _build(kernel, machine, defconfig, options)
    click.echo(f"Built: {ours}")
    if ours.objtool_warnings:
        raise click.ClickException("\n".join(["objtool objects:", *ours.objtool_warnings]))
    if warnings:
        _judge_warnings(witness, target)
    guest = guests.shell(kernel) if defconfig else guests.self_test(kernel)
    guests.boot(kernel, machine, guest, timeout)
    click.echo("Booted: every check passed")
    if sanitise:
        guests.boot(kernel, machine, guests.with_planted_faults(kernel, guest), timeout)
        click.echo("Booted again: every planted fault was reported")
    if compare:
        gnu = Toolchain(target, command_words(target.oracle()), command_words(f"{tested.prefix}ld"))
        reference = Kbuild(source, folder / "gcc", machine.arch, gnu, jobs)
        _compare(ours, _build(reference, machine, defconfig, options))
    if keep is None:
        shutil.rmtree(folder)


def _build(kernel: Kbuild, machine: Machine, defconfig: bool, options: list[str]) -> Built:
    is_whole = not (kernel.folder / "include/config/kernel.release").exists()
    if is_whole or kernel.lacks(options):
        kernel.configure("defconfig" if defconfig else "tinyconfig", options, "olddefconfig")
    outcome = kernel.make(Path(machine.image).name, "modules")
    warnings = [line for line in messages_of(outcome).splitlines() if "objtool:" in line]
    return Built(outcome.cpu_seconds, kernel.text_bytes("vmlinux.a"), is_whole, warnings)


def _judge_warnings(witness: Witness, target: Target) -> None:
    verdicts = witness.verdicts("linux", command_words(target.oracle()))
    if unmatched := [each for each in verdicts if each.status is Status.FAIL]:
        raise click.ClickException("".join(map(report.log_entry, unmatched)))
    click.echo(f"Warnings: {len(verdicts)}, and none that GCC does not give")


def _compare(ours: Built, gcc: Built) -> None:
    click.echo(f"With GCC: {gcc}")
    if ours.is_whole and gcc.is_whole:
        click.echo(f"CPU time: {ours.cpu_seconds / gcc.cpu_seconds:.2f} of GCC's")
    click.echo(f".text: {ours.text_bytes / gcc.text_bytes:.2f} of GCC's")
