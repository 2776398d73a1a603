"""A throw-away Debian system, in which one package is built."""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from ourolab.archive.distributions import SPECS, SPECS_FOLDER
from ourolab.process import Outcome, locate, run
from ourolab.sources import cache_folder, debian_root, made_of

_C_COMPILER = re.compile(r"(.+-linux-gnu-)?gcc(-\d+)?")  # `cc` and `c99` lead to these
_ENVIRONMENT = {
    "DEBIAN_FRONTEND": "noninteractive",
    "DPKG_DEB_COMPRESSOR_TYPE": "none",
    "FAKEROOTDONTTRYCHOWN": "1",  # the build's namespace has only one user
    "HOME": "/tmp",
    "LC_ALL": "C.UTF-8",
    "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
}
_BUILDER = "65534"


class Root:
    """An overlay on one cached system, so that only what the package adds is written."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.base = debian_root()
        for name in ("changes", "work", "build", "tmp"):
            (folder / name).mkdir()
        (folder / "tmp").chmod(0o1777)

    def prepare(self, package: str) -> Outcome:
        downloads = cache_folder() / "apt/packages"
        (downloads / "partial").mkdir(parents=True, exist_ok=True)
        options = ["--bind", str(downloads), "/var/cache/apt/archives"]
        for path in ("/etc/hosts", "/etc/resolv.conf"):
            options += ["--ro-bind", path, path]
        name = shlex.quote(package)
        apt = "apt-get -qq -oAPT::Sandbox::User=root -oDebug::NoLocking=1 --only-source"
        script = f"""{apt} source --download-only {name}
            {apt} --no-install-recommends --arch-only build-dep {name}"""
        return self._shell(script, options, {}, 1800)

    def build(
        self, compiler: list[str] | None, variables: Mapping[str, str], timeout: float
    ) -> Outcome:
        """From the source afresh, with no network, and not as root. No `compiler` means GCC."""
        options = ["--unshare-all", "--unshare-user", "--uid", _BUILDER, "--gid", _BUILDER]
        options += ["--clearenv", "--ro-bind", str(made_of("specs", SPECS)), SPECS_FOLDER]
        if compiler is not None:
            options += self._replacing_gcc(compiler)
        script = """chmod -Rf u+w tree || true; rm -rf tree; dpkg-source -x *.dsc tree
            cd tree; dpkg-buildpackage -B --no-sign -j1"""
        return self._shell(script, options, variables, timeout)

    def has_compiled(self) -> bool:
        return (self.folder / "tmp/compiled").exists()

    def _replacing_gcc(self, compiler: list[str]) -> list[str]:
        """Each use leaves a mark, by which a package with no C is known."""
        wrapper = self.folder / "gcc"
        wrapper.write_text(f'#!/bin/sh\n: >> /tmp/compiled\nexec {shlex.join(compiler)} "$@"\n')
        wrapper.chmod(0o755)
        options = []
        prefixes = {sys.prefix, sys.base_prefix, os.path.dirname(os.path.dirname(compiler[0]))}
        for prefix in sorted(prefixes - {"/", "/usr"}):
            options += ["--ro-bind", prefix, prefix]
        for path in [*self.base.glob("usr/bin/*"), *self.folder.glob("changes/usr/bin/*")]:
            if _C_COMPILER.fullmatch(path.name) and not path.is_symlink():
                options += ["--ro-bind", str(wrapper), f"/usr/bin/{path.name}"]
        return options

    def _shell(
        self, script: str, options: list[str], variables: Mapping[str, str], timeout: float
    ) -> Outcome:
        command = [locate("bwrap"), "--unshare-pid", "--unshare-ipc", "--die-with-parent"]
        command += ["--overlay-src", str(self.base), "--overlay"]
        command += [str(self.folder / "changes"), str(self.folder / "work"), "/"]
        for name in ("build", "tmp"):
            command += ["--bind", str(self.folder / name), f"/{name}"]
        command += ["--dev", "/dev", "--proc", "/proc", "--chdir", "/build", *options]
        for name, value in {**_ENVIRONMENT, **variables}.items():
            command += ["--setenv", name, value]
        return run([*command, "sh", "-ec", f"exec 2>&1; {script}"], self.folder, timeout)
