"""Where to find the libraries that a link's libraries name."""

from __future__ import annotations

import os

from ourocc.elf.records import decode_name
from ourocc.link.inputs import SharedFile
from ourocc.link.options import read_file
from ourocc.link.script.tree import Pattern
from ourocc.link.state import Link


def search_path(link: Link, user: SharedFile, sysroot: str, usual: list[str]) -> list[str]:
    """GNU ld's folders in its order; then `usual`, which are those of -l, and the user's own."""
    options = link.options
    origin = os.path.dirname(os.path.abspath(user.name))

    def folders(paths: list[str], root: str) -> list[str]:
        found: list[str] = []
        for folder in [each for path in paths if path for each in path.split(":")]:
            folder = root + folder if folder.startswith("/") else folder
            for name, value in (("ORIGIN", origin), ("LIB", f"lib{8 * link.machine.format.word}")):
                folder = folder.replace("${" + name + "}", value).replace("$" + name, value)
            found.append(folder)
        return found

    given = folders(options.values["rpath-link"], "") + folders(options.values["rpath"], sysroot)
    return [
        *(given or folders([os.environ.get("LD_RUN_PATH", "")], "")),
        *folders([os.environ.get("LD_LIBRARY_PATH", "")], ""),
        *folders([user.run_path], sysroot),
        *folders(_configured(sysroot), sysroot),
        *usual,
        origin,
    ]


def _configured(sysroot: str) -> list[str]:
    """The folders in ld.so.conf and the files that it includes."""
    found: list[str] = []
    seen: set[str] = set()
    rest = [("/etc/ld.so.conf", True)]  # each with whether it is a pattern of files to include
    while rest:
        entry, is_included = rest.pop()
        if not is_included:
            found.append(entry)
            continue
        folder, name = os.path.split(os.path.normpath(entry))
        pattern = Pattern(name)
        names = os.listdir(sysroot + folder) if os.access(sysroot + folder + "/", os.R_OK) else []
        entries: list[tuple[str, bool]] = []
        for path in [
            f"{sysroot}{folder}/{each}" for each in sorted(names) if pattern.matches(each)
        ]:
            if path in seen or not (os.path.isfile(path) and os.access(path, os.R_OK)):
                continue
            seen.add(path)
            for line in decode_name(read_file(path)).splitlines():
                words = line.partition("#")[0].split()
                if words[:1] == ["include"]:
                    entries += [(os.path.join(folder, word), True) for word in words[1:]]
                else:
                    entries += [(word, False) for word in words]
        rest += entries[::-1]
    return found
