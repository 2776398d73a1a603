"""Runs its arguments where no abstract Unix socket of an outside process can be reached."""

import ctypes
import os
import signal
import stat
import struct
import sys

_CREATE_RULESET, _RESTRICT_SELF = 444, 446  # on every processor
_ASK_VERSION, _FIRST_WITH_SCOPES, _ABSTRACT_SOCKETS = 1, 6, 1
_NO_NEW_PRIVILEGES = 38
_libc = ctypes.CDLL(None, use_errno=True)


def is_possible(program: str) -> bool:
    """It takes Linux 6.12, and would keep a set-user-ID program from gaining its rights."""
    is_plain = os.path.exists(program) and not os.stat(program).st_mode & stat.S_ISUID
    return is_plain and _libc.syscall(_CREATE_RULESET, None, 0, _ASK_VERSION) >= _FIRST_WITH_SCOPES


def main() -> None:
    if is_possible(sys.argv[1]):
        attributes = struct.pack("3Q", 0, 0, _ABSTRACT_SOCKETS)
        rules = _libc.syscall(_CREATE_RULESET, attributes, len(attributes), 0)
        if _libc.prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0) or _libc.syscall(_RESTRICT_SELF, rules, 0):
            sys.exit(f"Landlock: {os.strerror(ctypes.get_errno())}")
    for each in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and a job would too
        signal.signal(each, signal.SIG_DFL)
    os.execvp(sys.argv[1], sys.argv[1:])


if __name__ == "__main__":
    main()
