"""Where the C library's headers and libraries are, found by looking.

Debian keeps them under the target's multiarch name, or under /usr/<name> for a cross target.
Fedora has lib64, Arch has lib and lib32, and Alpine has lib and musl's loader.
"""

import os
from typing import Final, final

import ourocc

DEFAULT_TRIPLE: Final = "x86_64-linux-gnu"

# By architecture: Debian's multiarch name, glibc's loader, musl's loader, and ld's emulation.
_MACHINES: Final = {
    "aarch64": "aarch64-linux-gnu /lib/ld-linux-aarch64.so.1 /lib/ld-musl-aarch64.so.1"
    " aarch64linux",
    "i686": "i386-linux-gnu /lib/ld-linux.so.2 /lib/ld-musl-i386.so.1 elf_i386",
    "riscv64": "riscv64-linux-gnu /lib/ld-linux-riscv64-lp64d.so.1 /lib/ld-musl-riscv64.so.1"
    " elf64lriscv",
    "x86_64": "x86_64-linux-gnu /lib64/ld-linux-x86-64.so.2 /lib/ld-musl-x86_64.so.1 elf_x86_64",
}
# Where Debian, Fedora and Arch put musl's headers and libraries.
_SECOND_MUSLS: Final = [
    "/usr/include/{0}-linux-musl /usr/lib/{0}-linux-musl",
    "/usr/{0}-linux-musl/include /usr/{0}-linux-musl/lib64",
    "/usr/lib/musl/include /usr/lib/musl/lib",
]
_BARE_METAL: Final = ("elf", "none-elf", "unknown-elf", "unknown-none-elf")


def canonical_triple(triple: str) -> str:
    """Our name for a target, or "" if there is none."""
    architecture, _, rest = triple.partition("-")
    aliases = {"amd64": "x86_64", "arm64": "aarch64", "i386": "i686"}
    architecture = aliases.get(architecture, architecture)
    if architecture in ("aarch64", "riscv64") and rest in _BARE_METAL:
        return architecture + "-none-elf"
    is_known = architecture in _MACHINES and (not rest or "linux" in rest)
    return architecture + "-linux-gnu" if is_known else ""


def package_directory(name: str) -> str:
    """A folder of the C that ships with the compiler."""
    return os.path.join(ourocc.__path__[0], name)


@final
class System:
    def __init__(self, triple: str, sysroot: str = "", wants_musl: bool = False) -> None:
        self.triple = triple
        self.root = sysroot.rstrip("/")
        self.architecture = triple.partition("-")[0]
        self.is_bare = triple.endswith("-elf")  # then only a sysroot has headers and libraries
        facts = _MACHINES[self.architecture].split()
        self.multiarch = facts[0]
        self.glibc_loader = facts[1]
        self.musl_loader = facts[2]
        self.emulation = facts[3]
        self._libraries: list[str] | None = None
        self._gcc: list[str] | None = None
        self.second_musl: list[str] = []  # its headers and libraries, beside the system's glibc
        for layout in _SECOND_MUSLS if wants_musl else []:
            folders = self._existing(layout.format(self.architecture.replace("686", "386")).split())
            is_ours = "{0}" in layout or self.architecture == os.uname().machine
            self.second_musl = self.second_musl or (
                folders if len(folders) == 2 and is_ours else []
            )

    def include_directories(self) -> list[str]:
        if self.second_musl:
            return [package_directory("include"), self.second_musl[0]]
        if self.is_bare:
            return [package_directory("include"), *self._in_sysroot("include")]
        candidates = ["/usr/local/include", f"/usr/include/{self.multiarch}"]
        if self._is_cross():
            candidates = [f"/usr/{self.triple}/include"]
        elif self.architecture == "i686":
            candidates.append("/usr/include/x86_64-linux-gnu")  # these serve both widths
        return [package_directory("include"), *self._existing([*candidates, "/usr/include"])]

    def library_directories(self) -> list[str]:
        if self._libraries is None:
            self._libraries = self._in_sysroot("lib") if self.is_bare else self._find_libraries()
        return self._libraries

    def gcc_directories(self) -> list[str]:
        """Where an installed GCC keeps libgcc, libatomic and the like."""
        if self._gcc is None:
            self._gcc = [] if self.is_bare else self._find_gcc()
        return self._gcc

    def _find_libraries(self) -> list[str]:
        if self.second_musl:
            return self.second_musl[1:]
        if self._is_cross():
            return self._existing([f"/usr/{self.triple}/lib"])
        width = "32" if self.architecture == "i686" else "64"
        names = [f"lib/{self.multiarch}", f"lib{width}", "lib"]
        return self._existing([prefix + name for name in names for prefix in ["/usr/", "/"]])

    def _find_gcc(self) -> list[str]:
        for parent in [] if self.second_musl else ["lib/gcc", "lib/gcc-cross", "lib64/gcc"]:
            for name in _entries(f"{self.root}/usr/{parent}"):
                if name.startswith(self.architecture + "-"):
                    base = f"{self.root}/usr/{parent}/{name}"
                    versions = [(len(version), version) for version in _entries(base)]
                    for _, version in sorted(versions, reverse=True):
                        if os.path.exists(f"{base}/{version}/libgcc.a"):
                            return [f"{base}/{version}"]
        return []

    def find_library_file(self, name: str) -> str | None:
        for directory in self.library_directories() + self.gcc_directories():
            if os.path.exists(f"{directory}/{name}"):
                return f"{directory}/{name}"
        return None

    def lacks_c_library(self) -> bool:
        """Bare metal needs none."""
        return not self.is_bare and self.find_library_file("crti.o") is None

    def has_multiarch(self) -> bool:
        return self._is_cross() or os.path.isdir(f"{self.root}/usr/lib/{self.multiarch}")

    def os_directory(self) -> str:
        """The folder of the C library, as seen from a sibling."""
        path = os.path.dirname(self.find_library_file("crti.o") or "lib/")
        return "../lib" if self.has_multiarch() else "../" + os.path.basename(path)

    def loader(self) -> str:
        # Alpine may have glibc's loader as a shim, but never its static start-up library.
        is_musl = bool(self.second_musl) or os.path.exists(self.root + self.musl_loader)
        if is_musl and self.find_library_file("libc_nonshared.a") is None:
            return self.musl_loader
        return self.glibc_loader

    def _is_cross(self) -> bool:
        return self.architecture != os.uname().machine and os.path.isdir(
            f"{self.root}/usr/{self.triple}/include"
        )

    def _in_sysroot(self, name: str) -> list[str]:
        return self._existing(["/" + name, "/usr/" + name]) if self.root else []

    def _existing(self, paths: list[str]) -> list[str]:
        return [self.root + path for path in paths if os.path.isdir(self.root + path)]


def _entries(directory: str) -> list[str]:
    return sorted(os.listdir(directory)) if os.path.isdir(directory) else []
