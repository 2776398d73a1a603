"""x86 Linux, in 64, 32 and 16 bits."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from ourocc.base.diagnostics import CompileError, Diagnostics
from ourocc.base.extensions import computes_on_x87, macros_of
from ourocc.base.layout import VA_LIST_POINTER, VA_LIST_X86_64, DataLayout
from ourocc.base.settings import FIXED_ADDRESS, Settings
from ourocc.targets.platform import Platform
from ourocc.targets.x86.features import (
    apply_target_option,
    check_tuning,
    enabled_features,
    has_i686_instructions,
    has_sse_floats,
    widest_exchange,
)

if TYPE_CHECKING:
    from ourocc.asm.options import Options
    from ourocc.asm.streamer import Streamer
    from ourocc.codegen.target import Target


def x86_64_layout() -> DataLayout:
    return DataLayout(
        pointer_size=8,
        eight_byte_alignment=8,
        long_double_bits=80,
        long_double_size=16,
        long_double_alignment=16,
        char_is_signed=True,
        wchar_is_signed=True,
        unnamed_bit_fields_align=False,
        va_list=VA_LIST_X86_64,
        save_float_state="fnstenv (%1); fldenv (%1); stmxcsr 28(%1)",
        restore_float_state="fldenv (%1); ldmxcsr 28(%1)",
        read_thread_pointer="movq %%fs:0, %0",
        has_segments=True,
        has_coherent_code_cache=True,
        wide_bit_int_alignment=8,
        widest_exchange=16,
    )


def i686_layout() -> DataLayout:
    return DataLayout(
        pointer_size=4,
        eight_byte_alignment=4,
        long_double_bits=80,
        long_double_size=12,
        long_double_alignment=4,
        char_is_signed=True,
        wchar_is_signed=True,
        unnamed_bit_fields_align=False,
        va_list=VA_LIST_POINTER,
        save_float_state="fnstenv (%1); fldenv (%1)",
        restore_float_state="fldenv (%1)",
        read_thread_pointer="movl %%gs:0, %0",
        has_segments=True,
        has_coherent_code_cache=True,
        wide_bit_int_alignment=4,
    )


@final
class X86Platform(Platform):
    def __init__(self, word_size: int) -> None:
        super().__init__(x86_64_layout() if word_size == 8 else i686_layout(), "x86")
        self.is_16_bit = False

    def configure(self, settings: Settings) -> None:
        word_size = self.layout.pointer_size
        settings.features = enabled_features(settings, word_size)
        if settings.tuning:
            check_tuning(settings.tuning, word_size)
        self.is_16_bit = settings.is_16_bit
        if word_size == 4:
            self.layout.widest_exchange = widest_exchange(settings)
        if "mmx" not in settings.features:  # GCC then takes such a vector for a long long
            self.layout.integer_vector_alignment = self.layout.eight_byte_alignment
        if settings.counts_calls and settings.lists_counting > settings.counts_before_prologue:
            raise CompileError(0, "option '-mrecord-mcount' is only supported with '-mfentry'")
        if settings.counts_calls and settings.counts_before_prologue and word_size == 4:
            if settings.relocation_model != FIXED_ADDRESS:
                raise CompileError(0, "in 32-bit code, '-mfentry' needs -fno-pic")
        models = ("", "kernel", "large", "medium", "small") if word_size == 8 else ("",)
        if settings.code_model not in models:
            raise CompileError(0, f"option '-mcmodel={settings.code_model}' is not supported")
        if settings.code_model == "kernel" and settings.relocation_model != FIXED_ADDRESS:
            raise CompileError(0, "the kernel code model needs -fno-pic")
        if settings.register_parameters > (0 if word_size == 8 else 3):
            raise CompileError(0, "'-mregparm=' takes at most 3, and only in 32-bit code")
        if settings.callee_pops and word_size == 8:
            raise CompileError(0, "option '-mrtd' is only for 32-bit code")
        if settings.floating_unit not in ("", "sse", "" if word_size == 8 else "387"):
            raise CompileError(0, f"option '-mfpmath={settings.floating_unit}' is not supported")
        if word_size == 4 and settings.floating_unit == "sse" and not has_sse_floats(settings):
            raise CompileError(0, "option '-mfpmath=sse' needs -msse2")
        if settings.stack_boundary and not word_size <= 1 << settings.stack_boundary <= 16:
            raise CompileError(0, "the stack boundary must be from a word to 16 bytes")

    def macros(self, settings: Settings) -> dict[str, str]:
        names = "__SEG_FS __SEG_GS __GCC_ASM_FLAG_OUTPUTS__ "
        if self.layout.pointer_size == 8:
            names += "__x86_64__ __x86_64 __amd64__ __amd64 __k8__ __k8 __FXSR__ "
            names += f"__code_model_{settings.code_model or 'small'}__"
        else:
            names += "__i386__ __i386 __code_model_32__"
            names += " __i686__ __i686 __pentiumpro__" if has_i686_instructions(settings) else ""
        if has_sse_floats(settings):
            names += " __SSE_MATH__ __SSE2_MATH__"
            names += " __FP_FAST_FMA __FP_FAST_FMAF" if "fma" in settings.features else ""
        macros = {name: "1" for name in names.split() + self.feature_macros(settings)}
        if settings.marks_branch_targets or settings.suits_shadow_stack:
            macros["__CET__"] = str(settings.marks_branch_targets + 2 * settings.suits_shadow_stack)
        if computes_on_x87(settings.features):
            macros["__FLT_EVAL_METHOD__"] = macros["__FLT_EVAL_METHOD_TS_18661_3__"] = "2"
        macros["__SIZEOF_FLOAT80__"] = str(self.layout.long_double_size)
        macros["__SIZEOF_FLOAT128__"] = "16"
        return macros

    def apply_target(self, settings: Settings, options: str) -> None:
        for option in options.split(","):
            apply_target_option(settings, option, self.layout.pointer_size)

    def feature_macros(self, settings: Settings) -> list[str]:
        return macros_of(settings.features)

    def new_streamer(
        self, diagnostics: Diagnostics, as_text: bool, options: Options | None = None
    ) -> Streamer:
        from ourocc.targets.x86.assembler import new_streamer

        bits = 16 if self.is_16_bit else 8 * self.layout.pointer_size
        return new_streamer(diagnostics, bits, as_text, options)

    def new_target(self, settings: Settings) -> Target:
        from ourocc.targets.x86.target import X86Target

        return X86Target(self.layout.pointer_size, settings)
