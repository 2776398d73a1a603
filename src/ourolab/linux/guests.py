"""What a kernel runs, built by the same toolchain, and the boot that judges it."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import click

from ourolab.linux.kbuild import Kbuild
from ourolab.linux.machines import Machine
from ourolab.process import command_words, run, run_or_stop
from ourolab.sources import debian_source

_HERE = Path(__file__).parent
_VERDICT = "ourolab: every check passed"
# On a busy host, a PC's kernel would take its late timer for a broken one.
_BOOT_OPTIONS = "panic=-1 oops=panic no_timer_check"
_MODULES = ["test_static_key_base.ko", "test_static_keys.ko"]
_PLANTED_REPORTS = (
    "KASAN: slab-out-of-bounds in read_past",
    "KASAN: stack-out-of-bounds in read_past",
    "KASAN: global-out-of-bounds in read_past",
    "KASAN: slab-use-after-free in read_past",
    "UBSAN: shift-out-of-bounds",
)
_BUSYBOX = """STATIC=y LFS=y BUSYBOX=y SH_IS_ASH=y ASH=y ASH_ECHO=y ASH_TEST=y FEATURE_SH_MATH=y
    CAT=y CP=y GREP=y GZIP=y GUNZIP=y IFCONFIG=y MOUNT=y NPROC=y PING=y FEATURE_FANCY_PING=y
    FEATURE_INSTALLER=y POWEROFF=y SHA256SUM=y FEATURE_MD5_SHA1_SUM_CHECK=y UMOUNT=y"""


@dataclass(frozen=True)
class Guest:
    files: dict[str, Path]  # by their names in the root folder, where `init` is the first program
    disk: Path | None = None
    reports: tuple[str, ...] = ()  # that the kernel must make; with none, any warning is a panic


def self_test(kernel: Kbuild) -> Guest:
    """One static program, which checks the kernel and loads its modules."""
    command = [*kernel.toolchain.cc, "-O2", "-static", str(_HERE / "init.c"), "-o", "self-test"]
    run_or_stop(command, kernel.folder)
    modules = {name: kernel.folder / "lib" / name for name in _MODULES}
    return Guest({"init": kernel.folder / "self-test", **modules})


def with_planted_faults(kernel: Kbuild, guest: Guest) -> Guest:
    folder = kernel.folder / "planted"
    folder.mkdir(exist_ok=True)
    shutil.copyfile(_HERE / "planted.c", folder / "planted.c")
    (folder / "Kbuild").write_text("obj-m := planted.o\n")
    kernel.make("planted.ko", f"M={folder}")
    return Guest({**guest.files, "planted.ko": folder / "planted.ko"}, reports=_PLANTED_REPORTS)


def shell(kernel: Kbuild) -> Guest:
    """BusyBox, with a script for init and an ext4 disk that holds a file and its checksum."""
    toolchain = replace(kernel.toolchain, ld=[*kernel.toolchain.cc, "-nostdlib"])
    source, folder = debian_source("busybox"), kernel.folder.with_name("busybox")
    busybox = replace(kernel, source=source, folder=folder, toolchain=toolchain)
    busybox.configure("allnoconfig", _BUSYBOX.split(), "oldconfig")
    busybox.make("busybox")
    content, disk = folder / "disk", folder / "disk.img"
    content.mkdir(exist_ok=True)
    shutil.copyfile(kernel.source / "MAINTAINERS", content / "text")
    (content / "sum").write_bytes(run_or_stop(["sha256sum", "text"], content).stdout)
    disk.unlink(missing_ok=True)
    mke2fs = shutil.which("mke2fs") or "/sbin/mke2fs"  # not on an ordinary user's path
    run_or_stop([mke2fs, "-q", "-t", "ext4", "-d", content, disk, "16M"], folder)
    return Guest({"init": _HERE / "init.sh", "busybox": folder / "busybox"}, disk)


def boot(kernel: Kbuild, machine: Machine, guest: Guest, timeout: float) -> None:
    """On two processors, with no network device."""
    on_warning = "kasan_multi_shot" if guest.reports else "panic_on_warn=1"
    log = kernel.folder / "boot.log"
    log.write_bytes(b"")
    command = [
        *command_words(machine.emulator),
        # With a thread for each, one processor may run code that the other has since patched.
        *"-accel tcg,thread=single -smp 2 -m 512".split(),
        *"-nic none -display none -monitor none -no-reboot".split(),
        *["-serial", f"file:{log.name}", "-kernel", machine.image, "-initrd", _pack(kernel, guest)],
        *["-append", f"console={machine.console} {_BOOT_OPTIONS} {on_warning}"],
    ]
    if guest.disk is not None:
        path = str(guest.disk).replace(",", ",,")
        command += ["-drive", f"file={path},format=raw,if=virtio"]
    outcome = run(command, kernel.folder, timeout)
    lines = log.read_text(errors="replace").splitlines()
    if _VERDICT not in lines or not outcome.ok or any("Kernel panic" in line for line in lines):
        ending = "\n".join([*lines[-25:], outcome.stderr])
        raise click.ClickException(f"the boot failed (QEMU: {outcome.ending()})\n{ending}See {log}")
    for report in guest.reports:
        if not any(report in line for line in lines):
            raise click.ClickException(f"the kernel did not report '{report}'\nSee {log}")


def _pack(kernel: Kbuild, guest: Guest) -> str:
    """Make the initial file system with the kernel's own tool, which needs no root."""
    folder = kernel.folder / "guest"
    folder.mkdir(exist_ok=True)
    entries = [f"dir /{name} 755 0 0" for name in ("bin", "dev", "mnt", "proc")]
    entries.append("nod /dev/console 600 0 0 c 5 1")
    for name, path in guest.files.items():
        shutil.copyfile(path, folder / name)
        entries.append(f"file /{name} {name} 755 0 0")
    (folder / "list").write_text("\n".join(entries) + "\n")
    archive = run_or_stop([kernel.folder / "usr/gen_init_cpio", "list"], folder).stdout
    (kernel.folder / "guest.cpio").write_bytes(archive)
    return "guest.cpio"
