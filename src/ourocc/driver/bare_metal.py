"""What differs for a target with no operating system, such as `aarch64-none-elf`."""

from ourocc.base.settings import FIXED_ADDRESS
from ourocc.driver.invocation import Invocation, UsageError


def settle_bare_metal(invocation: Invocation) -> None:
    """There is no loader, so addresses are fixed and the link is static."""
    link, given = invocation.link, invocation.given
    if link.shared or (link.pie and "link.pie" in given):
        option = "-shared" if link.shared else "-pie"
        raise UsageError(f"'{option}' needs a loader, and {invocation.triple} has none")
    link.static, link.pie = True, False
    if "settings.relocation_model" not in given:
        invocation.settings.relocation_model = FIXED_ADDRESS
    if "unwind_tables" not in given:
        invocation.unwind_tables = False
    if "asynchronous_unwind_tables" not in given:
        invocation.asynchronous_unwind_tables = False


def without_system(macros: dict[str, str]) -> dict[str, str]:
    names = ("gnu_linux", "linux", "unix")
    return {name: value for name, value in macros.items() if name.strip("_") not in names}


def runtime_options(invocation: Invocation) -> list[str]:
    """The runtime must suit the program's processor, and a machine whose MMU is still off."""
    if invocation.triple.startswith("aarch64"):
        return ["-mstrict-align"]
    given = invocation.settings.machine_options
    return [option for option in given if option.startswith(("-march=", "-mabi="))]
