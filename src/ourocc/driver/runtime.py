"""The runtime library, which stands in for libgcc and crtbegin.

Its C is compiled for a target when a link first needs it, one file at a time, and the objects
are kept in the user's cache under a name that changes whenever the compiler does.
"""

import os
import sys
from typing import Final, final

from ourocc.base.host import digest
from ourocc.base.render import render
from ourocc.driver import invocation as iv
from ourocc.driver.command_line import parse_command_line
from ourocc.driver.files import write_output
from ourocc.driver.invocation import Invocation, UsageError
from ourocc.driver.system import package_directory
from ourocc.elf.archive import Member, write_archive
from ourocc.link.loader import Optimiser, Supplier
from ourocc.link.model import LinkError
from ourocc.link.options import read_file
from ourocc.link.script.tree import Pattern

# The unwinder is apart, because a dynamic program must share the one that its C library loads.
HELPERS: Final = "libourocc.a"
UNWINDER: Final = "libourocc_eh.a"
GUEST_UNWINDER: Final = "libourocc_eh_dynamic.a"  # which gives way to that one when it meets it
PROFILER: Final = "libourocc_profile.a"
LIBRARIES: Final = (HELPERS, UNWINDER, GUEST_UNWINDER, PROFILER)
_SEAL_SIZE: Final = 16
_UNWINDING: Final = "_Unwind_* __gcc_personality_v0 __register_frame* __deregister_frame*"

# Each source, and the names that it may define. The first that fits is the one.
_SOURCES: Final = {
    HELPERS: (
        ("module", "__dso_handle"),
        ("atomics", "__atomic_* __sync_* __aarch64_* __clear_cache"),
        ("complex", "__mul?c3 __div?c3 __powi?f2"),
        ("floats", "__*[hsdtx]f[23] __fix*f?i __float*i?f __fix?fbitint __floatbitint?f __sfp_*"),
        ("limbs", "__mulbitint3 __divmodbitint4"),
        ("fast_math", "__ourocc_fast_math"),
        ("processor", "__cpu_model __cpu_features2 __cpu_indicator_init"),
        ("saves", "__riscv_save_* __riscv_restore_*"),
        ("integers", "__*[sdt]i[234]"),
    ),
    UNWINDER: (("unwind", _UNWINDING),),
    GUEST_UNWINDER: (("unwind_dynamic", _UNWINDING),),
    PROFILER: (("profile", "__ourocc_profile_* __gcov_dump __gcov_reset"),),
}
_FLAGS: Final = (
    "-c -O2 -fPIC -ffreestanding -nostdinc -fno-stack-protector -fvisibility=hidden "
    "-fasynchronous-unwind-tables -ffp-contract=off"
)


@final
class Runtime(Supplier):
    def __init__(
        self, triple: str, objects: dict[str, bytes], invocation: Invocation | None = None
    ) -> None:
        self.triple = triple
        self.invocation = invocation  # of a link that the command itself makes
        self.whole_program: Optimiser | None = None
        self.objects = objects  # just compiled, by the names that they have in the link
        self.stamp = ""
        self.machine_options: list[str] = []
        self.patterns: dict[str, list[tuple[Pattern, str]]] = {}

    def file(self, path: str) -> bytes | None:
        return self.objects.get(path)

    def optimiser(self) -> Optimiser | None:
        invocation = self.invocation
        if self.whole_program is None and invocation is not None and invocation.link.optimises:
            from ourocc.driver.whole_program import WholeProgram

            self.whole_program = WholeProgram(invocation)
        return self.whole_program

    def is_library(self, path: str) -> bool:
        return path in _SOURCES

    def member_for(self, library: str, symbol: str) -> str:
        if not symbol.startswith(("__", "_U")):
            return ""
        if library not in self.patterns:
            self.patterns[library] = [
                (Pattern(text), name) for name, texts in _SOURCES[library] for text in texts.split()
            ]
        for pattern, name in self.patterns[library]:
            if pattern.matches(symbol):
                return name + ".o"
        return ""

    def member(self, name: str) -> bytes:
        path = self.cache_path(name)
        # A crash can leave a file short or full of zeros, so each ends with a digest of the rest.
        sealed = _stored(path)
        if digest([sealed[:-_SEAL_SIZE]], _SEAL_SIZE) == sealed[-_SEAL_SIZE:]:
            return sealed[:-_SEAL_SIZE]
        from ourocc.driver.translation import Translation

        source = os.path.join(package_directory("runtime"), name.removesuffix(".o") + ".c")
        arguments = [*_FLAGS.split(), "--target=" + self.triple, "-I", package_directory("include")]
        if "86" in self.triple:  # or it would take the protection from whatever it is linked into
            arguments.append("-fcf-protection")
        elif "aarch64" in self.triple:
            arguments.append("-mbranch-protection=standard")
        invocation = parse_command_line([*arguments, *self.machine_options, source])
        translation = Translation(invocation, invocation.inputs[0], read_file(source))
        content = translation.run(iv.EMIT_OBJECT)
        if content is None:
            raise UsageError(
                "cannot build the runtime library:\n" + render(translation.diagnostics)
            )
        try:
            _store(path, content + digest([content], _SEAL_SIZE))
        except OSError:
            pass  # without a cache, it is compiled again next time
        return content

    def archive(self, library: str) -> bytes:
        """The whole of a library, for another linker."""
        members = [Member(name + ".o", self.member(name + ".o")) for name, _ in _SOURCES[library]]
        return write_archive(members, False, True)

    def archive_path(self, library: str) -> str:
        path, content = self.cache_path(library), self.archive(library)
        if _stored(path) != content:
            _store(path, content)
        return path

    def cache_path(self, name: str) -> str:
        self.stamp = self.stamp or _stamp()
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        return os.path.join(
            home, "ourocc", self.stamp, "".join([self.triple, *self.machine_options]), name
        )

    def suit(self, invocation: Invocation) -> "Runtime":
        """On Linux one runtime serves every program. On bare metal, it follows the options."""
        if self.triple.endswith("-elf"):
            from ourocc.driver.bare_metal import runtime_options

            self.machine_options = runtime_options(invocation)
        return self


def _stored(path: str) -> bytes:
    try:
        return read_file(path) if os.path.isfile(path) else b""
    except LinkError:
        return b""


def _store(path: str, content: bytes) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    write_output(path, content)


def _stamp() -> str:
    """A digest of the sizes and times of the compiler's own files."""
    paths, folders = [], [package_directory("")]
    library = sys.modules.get("ourocc__mypyc")
    if library is not None:  # which stands for all the modules
        paths = [str(library.__file__)]
        folders = [package_directory("include"), package_directory("runtime")]
    while folders:
        for entry in os.scandir(folders.pop()):
            if entry.name.endswith((".py", ".c", ".h")):
                paths.append(entry.path)
            elif "." not in entry.name and entry.name != "__pycache__" and entry.is_dir():
                folders.append(entry.path)
    facts: list[str] = []
    for path in paths:
        status = os.stat(path)
        facts.append(f"{os.path.basename(path)} {status.st_size} {status.st_mtime_ns}")
    return digest([os.fsencode(" ".join(sorted(facts)))], 10).hex()
