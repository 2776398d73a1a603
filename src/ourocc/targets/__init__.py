"""The targets. Preprocessing needs only a Platform; the rest is imported when it is asked for."""

from ourocc.base.diagnostics import CompileError
from ourocc.targets.platform import Platform


def load(triple: str) -> Platform:
    if triple == "x86_64-linux-gnu":
        from ourocc.targets.x86.platform import X86Platform

        return X86Platform()
    raise CompileError(0, f"the target '{triple}' is not supported")
