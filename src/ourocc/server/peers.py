"""Whom a worker serves: only a process that could have read the same files by itself."""

import _socket
import os

_RIGHTS = (b"TracerPid", b"Uid", b"Gid", b"Groups", b"Cap", b"NoNewPrivs", b"Seccomp")
_NAMESPACES = [f"ns/{name}" for name in "mnt user pid net ipc uts cgroup time".split()]


def is_our_proc() -> bool:
    """In one that was mounted for another namespace, a peer's number is someone else's."""
    return os.readlink("/proc/self") == str(os.getpid())


def is_equal(connection: _socket.socket) -> bool:
    credentials = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)
    process, user, group = memoryview(credentials).cast("I")
    try:
        return (user, group) == (os.geteuid(), os.getegid()) and _rights(process) == _OWN_RIGHTS
    except OSError:
        return False


def is_proof(descriptor: int) -> bool:
    """Whether its sender may inspect this process, as one in another Landlock domain may not."""
    try:
        is_ours = os.path.samestat(os.fstat(descriptor), os.stat("/proc/self/auxv"))
        return is_ours and bool(os.read(descriptor, 1))  # anyone can open it with O_PATH
    except OSError:
        return False


def _rights(process: int) -> list[object]:
    folder = os.open(f"/proc/{process}", os.O_PATH)
    try:
        root = os.stat("root", dir_fd=folder)
        lines = _read("status", folder).split(b"\n")
        return [
            [line for line in lines if line.startswith(_RIGHTS)],
            (root.st_dev, root.st_ino, os.readlink("root", dir_fd=folder)),
            [os.readlink(name, dir_fd=folder) for name in _NAMESPACES_HERE],
            [_read(name, folder) for name in _FILES_HERE],
        ]
    finally:
        os.close(folder)


def _read(name: str, folder: int | None = None) -> bytes:
    descriptor = os.open(name, os.O_RDONLY, dir_fd=folder)
    try:
        return os.read(descriptor, 1 << 15)
    finally:
        os.close(descriptor)


def _can_read(name: str) -> bool:
    try:
        _read("/proc/self/" + name)
    except OSError:
        return False
    return True


# Kernels differ in what they have.
_NAMESPACES_HERE = [name for name in _NAMESPACES if os.path.exists("/proc/self/" + name)]
_FILES_HERE = [name for name in ("cgroup", "attr/current") if _can_read(name)]
_OWN_RIGHTS = _rights(os.getpid())
