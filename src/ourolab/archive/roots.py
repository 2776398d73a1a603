"""A throw-away Debian system, in which one package is built."""

import os
import re
import shlex
import sys
from pathlib import Path

from ourolab.process import Outcome, locate, run, run_or_stop
from ourolab.sources import cache_folder, debian_root

_C_COMPILER = re.compile(r"(.+-linux-gnu-)?gcc(-\d+)?")  # `cc` and `c99` lead to these
_ENVIRONMENT = {
    "DEBIAN_FRONTEND": "noninteractive",
    "FAKEROOTDONTTRYCHOWN": "1",  # the build's namespace has only one user
    "HOME": "/tmp",
    "LC_ALL": "C.UTF-8",
    "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
}
_BUILDER = "65534"


class Root:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.visible: set[Path] = set()
        run_or_stop(["tar", "xf", debian_root(), "--exclude=./dev/*"], folder)

    def shell(self, script: str, is_building: bool, timeout: float) -> Outcome:
        """A build has no network, and is not root's."""
        command = [locate("bwrap"), "--unshare-pid", "--unshare-ipc", "--die-with-parent"]
        command += ["--bind", str(self.folder), "/", "--dev", "/dev", "--proc", "/proc"]
        if is_building:
            command += ["--unshare-all", "--unshare-user", "--uid", _BUILDER, "--gid", _BUILDER]
            command += ["--clearenv"]
            for path in self.visible:
                command += ["--ro-bind", str(path), str(path)]
        else:
            downloads = cache_folder() / "apt/packages"
            (downloads / "partial").mkdir(parents=True, exist_ok=True)
            command += ["--bind", str(downloads), "/var/cache/apt/archives"]
            for name in ("/etc/hosts", "/etc/resolv.conf"):
                command += ["--ro-bind", name, name]
        for name, value in _ENVIRONMENT.items():
            command += ["--setenv", name, value]
        return run([*command, "sh", "-ec", f"exec 2>&1; {script}"], self.folder, timeout)

    def prepare(self, package: str) -> Outcome:
        name = shlex.quote(package)
        apt = "apt-get -qq -oAPT::Sandbox::User=root -oDebug::NoLocking=1 --only-source"
        return self.shell(
            f"""mkdir /build; cd /build
            {apt} source --download-only {name}
            {apt} --no-install-recommends --arch-only build-dep {name}""",
            False,
            1800,
        )

    def build(self, options: str, timeout: float) -> Outcome:
        """From the source afresh. `options` go before dpkg-buildpackage, as variables."""
        return self.shell(
            f"""cd /build; chmod -Rf u+w tree || true; rm -rf tree; dpkg-source -x *.dsc tree
            cd tree; {options} dpkg-buildpackage -B --no-sign -j1""",
            True,
            timeout,
        )

    def compilers(self) -> list[Path]:
        programs = (self.folder / "usr/bin").iterdir()
        return [p for p in programs if _C_COMPILER.fullmatch(p.name) and not p.is_symlink()]

    def replace_gcc(self, compiler: list[str]) -> None:
        """Each use leaves a mark, by which a package with no C is known."""
        prefixes = [sys.prefix, sys.base_prefix, os.path.dirname(os.path.dirname(compiler[0]))]
        self.visible = {Path(each) for each in prefixes if each not in ("/", "/usr")}
        for path in self.compilers():
            path.rename(self.folder / "build" / path.name)
            path.write_text(f'#!/bin/sh\n: >> /tmp/compiled\nexec {shlex.join(compiler)} "$@"\n')
            path.chmod(0o755)

    def has_compiled(self) -> bool:
        return (self.folder / "tmp/compiled").exists()

    def restore_gcc(self) -> None:
        for path in self.compilers():
            (self.folder / "build" / path.name).rename(path)
