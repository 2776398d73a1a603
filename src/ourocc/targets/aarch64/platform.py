"""AArch64 Linux."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.layout import aarch64_layout
from ourocc.base.settings import Settings
from ourocc.targets.aarch64.features import features_of, with_target
from ourocc.targets.platform import Platform, refuse

if TYPE_CHECKING:
    from ourocc.asm.options import Options
    from ourocc.asm.streamer import Streamer
    from ourocc.codegen.target import Target

_ALREADY_SO: Final = (
    "-mabi=lp64 -mbranch-protection=none -mlittle-endian -mno-outline-atomics "
    "-mno-fix-cortex-a53-835769 -msign-return-address=none "
    "-mstack-protector-guard=global -mtls-dialect=desc -mno-omit-leaf-frame-pointer "
    "-momit-leaf-frame-pointer -mcpu=generic"
)
_MACROS: Final = (
    "__aarch64__ __AARCH64EL__ __ARM_64BIT_STATE __ARM_ARCH=8 "
    "__ARM_ARCH_8A __ARM_ARCH_ISA_A64 __ARM_ARCH_PROFILE=65 __ARM_ALIGN_MAX_PWR=28 "
    "__ARM_ALIGN_MAX_STACK_PWR=16 __ARM_FEATURE_CLZ __ARM_FEATURE_IDIV __ARM_PCS_AAPCS64 "
    "__ARM_SIZEOF_MINIMAL_ENUM=4 __ARM_SIZEOF_WCHAR_T=4 __GCC_ASM_FLAG_OUTPUTS__ "
    "__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16"
)
# Only the extensions that <arm_neon.h> and <arm_acle.h> have intrinsics for are announced.
_FEATURE_MACROS: Final = {
    "aes": "__ARM_FEATURE_AES",
    "crc": "__ARM_FEATURE_CRC32",
    "dotprod": "__ARM_FEATURE_DOTPROD",
    "fp": "__ARM_FEATURE_FMA",
    "lse": "__ARM_FEATURE_ATOMICS",
    "sha2": "__ARM_FEATURE_SHA2",
    "sha3": "__ARM_FEATURE_SHA3 __ARM_FEATURE_SHA512",
    "simd": "__ARM_NEON __ARM_FEATURE_NUMERIC_MAXMIN",
}


@final
class A64Platform(Platform):
    def __init__(self) -> None:
        super().__init__(aarch64_layout())
        self.architecture = "armv8-a"
        self.is_strict = False

    def configure(self, settings: Settings) -> None:
        options = settings.machine_options
        settings.features = {"fp", "simd"}
        if settings.marks_branch_targets or settings.suits_shadow_stack:
            raise refuse("-fcf-protection")
        for option in options:
            if option.startswith("-march="):
                features = features_of(option[7:])
                if features is None:
                    raise refuse(option)
                self.architecture, settings.features = option[7:], features
            elif option == "-mcmodel=small" or option == "-mcmodel=tiny":
                settings.code_model = option[9:]
            elif option == "-mstrict-align" or option == "-mno-strict-align":
                self.is_strict = option == "-mstrict-align"
            elif option != "-mgeneral-regs-only" and option not in _ALREADY_SO.split():
                raise refuse(option)
        only_general = "general-regs-only" if "-mgeneral-regs-only" in options else ""
        settings.features = self.features_with(settings, only_general)

    def features_with(self, settings: Settings, target_options: str) -> set[str]:
        features = settings.features
        for option in target_options.split(","):
            changed = with_target(features, option)
            if changed is None:
                raise CompileError(0, f"target option '{option}' is not supported")
            features = changed
        return features if "simd" in features else features - {"fp"}

    def feature_macros(self, settings: Settings, target_options: str) -> list[str]:
        features = self.features_with(settings, target_options)
        names = " ".join([_FEATURE_MACROS.get(feature, "") for feature in sorted(features)]).split()
        return names + (["__ARM_FEATURE_CRYPTO"] if {"aes", "sha2"} <= features else [])

    def macros(self, settings: Settings) -> dict[str, str]:
        names = [_MACROS, "" if self.is_strict else "__ARM_FEATURE_UNALIGNED"]
        names.append(f"__AARCH64_CMODEL_{(settings.code_model or 'small').upper()}__")
        names += self.feature_macros(settings, "")
        names += ["__ARM_FP=14"] if "fp" in settings.features else []
        pairs = [name.partition("=") for name in " ".join(names).split()]
        return {name: value or "1" for name, _, value in pairs}

    def new_streamer(
        self, diagnostics: Diagnostics, as_text: bool, options: Options | None = None
    ) -> Streamer:
        from ourocc.targets.aarch64.assembler import A64Machine
        from ourocc.targets.risc.assembler import new_streamer

        return new_streamer(A64Machine(self.architecture), diagnostics, as_text, options)

    def new_target(self, settings: Settings) -> Target:
        from ourocc.targets.aarch64.target import A64Target

        target = A64Target(settings.features, self.is_strict)
        added = settings.features - (features_of(self.architecture) or set())
        target.directive = "+".join([".arch " + self.architecture, *sorted(added)])
        return target
