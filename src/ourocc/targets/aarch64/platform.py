"""AArch64 Linux."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.layout import VA_LIST_AARCH64, DataLayout
from ourocc.base.settings import Settings
from ourocc.targets.aarch64.features import architecture_of, change_feature, features_of
from ourocc.targets.platform import Platform, refuse

if TYPE_CHECKING:
    from ourocc.asm.options import Options
    from ourocc.asm.streamer import Streamer
    from ourocc.codegen.target import Target

# These ask for what is so anyway, or allow what we never do. `target` takes them too.
_IDLE: Final = (
    "no-fix-cortex-a53-835769 no-omit-leaf-frame-pointer "
    "no-outline-atomics omit-leaf-frame-pointer tls-dialect=desc"
)
_ALREADY_SO: Final = "-mabi=lp64 -mlittle-endian -mstack-protector-guard=global"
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
    "fp": "__ARM_FEATURE_FMA __ARM_FP=14 __FP_FAST_FMA __FP_FAST_FMAF",
    "lse": "__ARM_FEATURE_ATOMICS",
    "sha2": "__ARM_FEATURE_SHA2",
    "sha3": "__ARM_FEATURE_SHA3 __ARM_FEATURE_SHA512",
    "simd": "__ARM_NEON __ARM_FEATURE_NUMERIC_MAXMIN",
}


def aarch64_layout() -> DataLayout:
    return DataLayout(
        pointer_size=8,
        eight_byte_alignment=8,
        long_double_bits=128,
        long_double_size=16,
        long_double_alignment=16,
        char_is_signed=False,
        wchar_is_signed=False,
        unnamed_bit_fields_align=True,
        va_list=VA_LIST_AARCH64,
        save_float_state="mrs %0, fpsr; str %0, [%1]",
        restore_float_state="ldr %0, [%1]; msr fpsr, %0",
        read_thread_pointer="mrs %0, tpidr_el0",
        largest_vector_alignment=16,
        widest_exchange=16,
        memory_constraints="Ump Utv Q",
    )


@final
class A64Platform(Platform):
    def __init__(self) -> None:
        super().__init__(aarch64_layout(), "aarch64")
        self.architecture = "armv8-a"

    def configure(self, settings: Settings) -> None:
        options = settings.machine_options
        settings.features = {"fp", "simd"}
        is_asked = any([option.startswith("-mbranch-protection=") for option in options])
        if settings.suits_shadow_stack or (settings.marks_branch_targets and not is_asked):
            raise refuse("-fcf-protection")
        # Whatever their order, -march overrides -mcpu, and -mgeneral-regs-only both.
        first = [option for option in options if option.startswith("-mcpu=")]
        first += ["-mtune=" + settings.tuning] if settings.tuning else []
        last = [option for option in options if option == "-mgeneral-regs-only"]
        for option in first + [each for each in options if each not in first] + last:
            if option not in _ALREADY_SO.split() and not _apply(settings, option[2:]):
                raise refuse(option)
        self.architecture = settings.architecture or "armv8-a"

    def apply_target(self, settings: Settings, options: str) -> None:
        for option in options.split(","):
            if option.startswith("+"):
                features = set() if option.startswith("+nothing") else settings.features.copy()
                changes = option.removeprefix("+nothing").split("+")[1:]
                is_known = all([change_feature(features, change) for change in changes])
                _set_features(settings, features)
            else:
                is_known = _apply(settings, option)
            if not is_known:
                raise CompileError(0, f"target option '{option}' is not supported")

    def feature_macros(self, settings: Settings) -> list[str]:
        features = settings.features
        names = " ".join([_FEATURE_MACROS.get(feature, "") for feature in sorted(features)]).split()
        names += [] if settings.strict_alignment else ["__ARM_FEATURE_UNALIGNED"]
        return names + (["__ARM_FEATURE_CRYPTO"] if {"aes", "sha2"} <= features else [])

    def macros(self, settings: Settings) -> dict[str, str]:
        names = [_MACROS, f"__AARCH64_CMODEL_{(settings.code_model or 'small').upper()}__"]
        names += self.feature_macros(settings)
        names += ["__ARM_FEATURE_BTI_DEFAULT"] if settings.marks_branch_targets else []
        if settings.signs_returns:
            names.append(f"__ARM_FEATURE_PAC_DEFAULT={5 if settings.signs_returns == 'all' else 1}")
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

        target = A64Target(settings.features, settings.strict_alignment)
        added = settings.features - (features_of(self.architecture) or set())
        target.directive = "+".join([".arch " + self.architecture, *sorted(added)])
        return target


def _apply(settings: Settings, option: str) -> bool:
    """One that is both an -m option and an option of `target`. Returns whether it is known."""
    key, _, value = option.partition("=")
    if key == "arch" or key == "cpu":
        settings.architecture = value if key == "arch" else architecture_of(value)
        features = features_of(settings.architecture)
        _set_features(settings, features or set())
        return features is not None
    if option == "general-regs-only":
        settings.features = settings.features - {"fp", "simd"}
    elif option == "cmodel=small" or option == "cmodel=tiny":
        settings.code_model = value
    elif option == "strict-align" or option == "no-strict-align":
        settings.strict_alignment = option == "strict-align"
    elif key == "branch-protection":
        return _protect_branches(settings, "bti+pac-ret" if value == "standard" else value)
    elif key == "sign-return-address" and value in ("all", "non-leaf", "none"):
        settings.signs_returns = "" if value == "none" else value
    elif key == "tune":
        return "+" not in value and bool(architecture_of(value))
    else:
        return option in _IDLE.split()
    return True


def _protect_branches(settings: Settings, choice: str) -> bool:
    parts = choice.replace("pac-ret+leaf", "pac-ret").split("+")
    settings.marks_branch_targets = "bti" in parts
    settings.signs_returns = "all" if "leaf" in choice else "non-leaf" if "pac-ret" in parts else ""
    return set(parts) <= {"bti", "pac-ret"} or choice == "none"


def _set_features(settings: Settings, features: set[str]) -> None:
    settings.features = features if "simd" in features else features - {"fp"}
