"""The target and the options that a program is built for, drawn at random."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

from ourolab.suites.model import Target

_LEVELS = ["-O0", "-O1", "-O1", "-Os", "-Os", "-O3", "-O3", *["-O2"] * 5]
# None of these changes what a correct program prints, so GCC is not given them.
_OPTIONS = """-g -fPIC -fno-omit-frame-pointer -fstack-protector-strong -fstack-clash-protection
    -fno-strict-aliasing -fwrapv -fno-inline -fexceptions -ffunction-sections -fno-jump-tables
    -ftrivial-auto-var-init=pattern -fno-plt -fno-trapping-math -funroll-loops""".split()
# Each with the processor's feature that running it takes.
_MACHINE_OPTIONS = {
    "x86_64": {
        "-msse4.2": "sse4_2",
        "-march=haswell": "avx2",
        "-mno-red-zone": "",
        "-mcx16": "cx16",
    },
    "i686": {"-msse2 -mfpmath=sse": "", "-mavx -mfpmath=sse": "avx", "-freg-struct-return": ""},
    "aarch64": {"-mstrict-align": "", "-march=armv8.1-a": ""},
    "riscv64": {"-march=rv64gc_zba_zbb": "", "-mno-strict-align": ""},
}


@dataclass(frozen=True)
class Machine:
    target: Target
    shared: tuple[str, ...]  # options for both compilers
    own: tuple[str, ...]  # for ours alone

    @property
    def word_bits(self) -> int:
        return 32 if self.target.architecture == "i686" else 64

    @property
    def widest_exchange(self) -> int:
        """In bits, that the processor does atomically."""
        return 128 if self.target.architecture == "aarch64" or "-mcx16" in self.shared else 64

    @property
    def is_x86(self) -> bool:
        return self.target.architecture in ("x86_64", "i686")


def draw_machine(random: Random, target: Target) -> Machine:
    own = [random.choice(_LEVELS), *(each for each in _OPTIONS if random.random() < 0.1)]
    if "-fPIC" not in own and random.random() < 0.2:
        own += ["-fno-pie", "-no-pie"]
    shared = ["-fexcess-precision=standard", "-ffp-contract=off"]
    options, feature = random.choice(list(_MACHINE_OPTIONS[target.architecture].items()))
    if random.random() < 0.5 and (not feature or feature in _processor_features()):
        shared += options.split()
    return Machine(target, tuple(shared), tuple(own))


@cache
def _processor_features() -> set[str]:
    return set(Path("/proc/cpuinfo").read_text().split())
