"""Where a project builds: no network, nothing writable but its folder, no other compiler."""

import os
import re
from pathlib import Path

from ourolab.process import locate

_CPLUSPLUS = re.compile(r"(.+-)?(g|c|clang)\+\+(-[\d.]+)?")
_TOOLCHAIN = re.compile(
    r"(.+-)?(g?cc|clang|tcc|cpp|c[89]9|as|ld(\.(bfd|gold|lld))?|mold)(-[\d.]+)?"
)
_NOBODY = "65534"


def sandbox(folder: Path, compiler: str, visible: list[Path], hides_others: bool) -> list[str]:
    """A command to put before another. `visible` is what must show through the empty /tmp.

    Build scripts fall back on `cc` or `gcc` without a word, so those can be hidden. C++ always
    is, so that both builds of a project have the same parts.
    """
    command = [locate("bwrap"), "--unshare-all", "--as-pid-1", "--die-with-parent"]
    command += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    command += ["--tmpfs", "/run", "--tmpfs", "/tmp"]
    if os.getuid() == 0:  # servers refuse to run as root
        command += ["--unshare-user", "--uid", _NOBODY, "--gid", _NOBODY]
    for path in [Path(compiler).resolve(), *visible]:
        if path.is_relative_to("/tmp"):
            top = str(Path(*path.parts[:3]))
            command += ["--ro-bind", top, top]
    hidden = _programs(_CPLUSPLUS) | (_programs(_TOOLCHAIN) if hides_others else set())
    for program in sorted(hidden - {os.path.realpath(compiler)}):
        command += ["--ro-bind", "/dev/null", program]
    return [*command, "--bind", str(folder), str(folder)]


def _programs(names: re.Pattern[str]) -> set[str]:
    return {
        os.path.realpath(path)
        for folder in os.get_exec_path()
        for path in Path(folder).glob("*")
        if names.fullmatch(path.name) and "ourocc" not in path.name and path.is_file()
    }
