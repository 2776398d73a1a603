"""The C libraries that `ourocc-sysroot` has fetched, by names such as x86_64-linux-gnu.2.17."""

import os
from typing import Final

FETCHABLE: Final = ("aarch64-linux-gnu", "x86_64-linux-gnu")


def folder_of_sysroots() -> str:
    home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.join(home, "ourocc", "sysroots")


def version_of(name: str) -> list[int]:
    """Empty if it is not such a name."""
    triple, *numbers = name.split(".")
    is_sound = triple in FETCHABLE and len(numbers) == 2 and all([n.isdecimal() for n in numbers])
    return [int(number) for number in numbers] if is_sound else []


def installed_sysroots() -> list[str]:
    """The oldest come first."""
    folder = folder_of_sysroots()
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return [name for version, name in sorted([(version_of(n), n) for n in names]) if version]


def how_to_get_c_library(triple: str) -> str:
    advice = f"no C library for {triple} is installed: install its development files"
    return advice + f", or run 'ourocc-sysroot add {triple}.2.17'" * (triple in FETCHABLE)
