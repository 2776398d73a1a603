"""x86-64 Linux."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from ourocc.base.diagnostics import Diagnostics
from ourocc.base.layout import x86_64_layout
from ourocc.base.settings import Settings
from ourocc.targets.platform import Platform

if TYPE_CHECKING:
    from ourocc.asm.options import Options
    from ourocc.asm.streamer import Streamer
    from ourocc.codegen.target import Target


@final
class X86Platform(Platform):
    def __init__(self) -> None:
        super().__init__(x86_64_layout())

    def macros(self, settings: Settings) -> dict[str, str]:
        names = (
            "__x86_64__ __x86_64 __amd64__ __amd64 __k8__ __k8 __code_model_small__ __FXSR__ "
            "__MMX__ __SSE__ __SSE2__ __SSE_MATH__ __SSE2_MATH__ __SEG_FS __SEG_GS "
            "__GCC_ASM_FLAG_OUTPUTS__"
        )
        macros = {name: "1" for name in names.split()}
        for feature in sorted(settings.features):
            macros[f"__{feature.upper().replace('.', '_')}__"] = "1"
        if settings.marks_branch_targets or settings.suits_shadow_stack:
            macros["__CET__"] = str(settings.marks_branch_targets + 2 * settings.suits_shadow_stack)
        macros["__SIZEOF_FLOAT80__"] = macros["__SIZEOF_FLOAT128__"] = "16"
        return macros

    def new_streamer(
        self, diagnostics: Diagnostics, as_text: bool, options: Options | None = None
    ) -> Streamer:
        from ourocc.targets.x86.assembler import new_streamer

        return new_streamer(diagnostics, 64, as_text, options)

    def new_target(self, settings: Settings) -> Target:
        from ourocc.targets.x86.target import X86Target

        return X86Target(settings)
