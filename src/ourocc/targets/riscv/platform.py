"""RISC-V 64 Linux."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.layout import VA_LIST_POINTER, DataLayout
from ourocc.base.settings import FIXED_ADDRESS, SHARED_LIBRARY, Settings
from ourocc.targets.platform import Platform, refuse
from ourocc.targets.riscv.features import VERSIONS, features_of

if TYPE_CHECKING:
    from ourocc.asm.options import Options
    from ourocc.asm.streamer import Streamer
    from ourocc.codegen.target import Target

# Addresses are always relative to the program counter, which suits both code models.
_ALREADY_SO: Final = (
    "-mcmodel=medany -mcmodel=medlow -mdiv -mfdiv -misa-spec=20191213 -mlittle-endian "
    "-mno-riscv-attribute -mno-save-restore -mplt -mstack-protector-guard=global"
)
_TUNINGS: Final = (
    "rocket sifive-3-series sifive-5-series sifive-7-series sifive-e20 sifive-e21 sifive-e24 "
    "sifive-e31 sifive-e34 sifive-e76 sifive-s21 sifive-s51 sifive-s54 sifive-s76 sifive-u54 "
    "sifive-u74 size thead-c906 "
)
_FEATURE_MACROS: Final = {
    "a": "__riscv_atomic",
    "c": "__riscv_compressed",
    "d": "__riscv_fdiv __riscv_fsqrt __FP_FAST_FMA __FP_FAST_FMAF",
    "m": "__riscv_div __riscv_mul __riscv_muldiv",
}


def riscv64_layout() -> DataLayout:
    return DataLayout(
        pointer_size=8,
        eight_byte_alignment=8,
        long_double_bits=128,
        long_double_size=16,
        long_double_alignment=16,
        char_is_signed=False,
        wchar_is_signed=True,
        unnamed_bit_fields_align=False,
        va_list=VA_LIST_POINTER,
        save_float_state="frflags %0; sd %0, (%1)",
        restore_float_state="ld %0, (%1); fsflags %0",
        read_thread_pointer="mv %0, tp",
        memory_constraints="A",
    )


@final
class RiscvPlatform(Platform):
    def __init__(self) -> None:
        super().__init__(riscv64_layout(), "riscv")
        self.architecture = "rv64gc"
        self.abi = "lp64d"
        self.features: set[str] = set()
        self.is_strict = True
        self.relaxes = True
        self.is_pic = False
        self.is_for_executable = False

    def configure(self, settings: Settings) -> None:
        if settings.marks_branch_targets or settings.suits_shadow_stack:
            raise refuse("-fcf-protection")
        if settings.tuning and settings.tuning not in _TUNINGS.split():
            raise refuse("-mtune=" + settings.tuning)
        settings.has_conditional_move = False
        self.is_pic = settings.relocation_model != FIXED_ADDRESS
        self.is_for_executable = settings.relocation_model != SHARED_LIBRARY
        for option in settings.machine_options:
            if option.startswith("-march="):
                self.architecture = option[7:]
            elif option == "-mabi=lp64" or option == "-mabi=lp64d":
                self.abi = option[6:]
            elif option == "-mstrict-align" or option == "-mno-strict-align":
                self.is_strict = option == "-mstrict-align"
            elif option == "-mrelax" or option == "-mno-relax":
                self.relaxes = option == "-mrelax"
            elif option not in _ALREADY_SO.split():
                raise refuse(option)
        features = features_of(self.architecture)
        if features is None or ("f" in features) != ("d" in features):
            raise refuse("-march=" + self.architecture)
        if self.abi == "lp64d" and "d" not in features:
            raise CompileError(0, "the 'lp64d' ABI needs the 'd' extension; use -mabi=lp64")
        self.features = features

    def macros(self, settings: Settings) -> dict[str, str]:
        names = ["__riscv", "__riscv_arch_test", "__riscv_cmodel_medany"]
        names.append("__riscv_float_abi_" + ("double" if self.abi == "lp64d" else "soft"))
        names += ["__riscv_cmodel_pic"] * (settings.relocation_model != FIXED_ADDRESS)
        macros = {"__riscv_xlen": "64"}
        for feature in sorted(self.features):
            macros["__riscv_" + feature] = str(VERSIONS[feature])
            names += _FEATURE_MACROS.get(feature, "").split()
        if "d" in self.features:
            macros["__riscv_flen"] = "64"
        return {**macros, **{name: "1" for name in names}}

    def new_streamer(
        self, diagnostics: Diagnostics, as_text: bool, options: Options | None = None
    ) -> Streamer:
        from ourocc.targets.risc.assembler import new_streamer
        from ourocc.targets.riscv.assembler import RiscvMachine

        machine = RiscvMachine(self.architecture, self.abi, self.is_pic)
        machine.binds_globals = self.is_for_executable
        if not self.relaxes:
            machine.features.discard("relax")
        return new_streamer(machine, diagnostics, as_text, options)

    def new_target(self, settings: Settings) -> Target:
        from ourocc.targets.riscv.target import RiscvTarget

        return RiscvTarget(self.features, self.abi == "lp64d", self.is_strict)
