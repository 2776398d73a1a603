"""Sets up a process that runs commands and nothing else. Nothing here suits a host program."""

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`, for 5 ms
import gc
import os
import resource
import sys

STACK_BYTES = 1 << 30
# The sockets of a place in a pool of workers, as server/client.h leaves them.
CLAIM, LISTENER = 128, 129
_LARGEST_TO_KEEP = 256 << 20  # over a unit that is all headers, or its project would never be warm
_TOOLS = {
    "ourocc-ar": "archiver",
    "ourocc-as": "assembler",
    "ourocc-gcov": "reporter",
    "ourocc-ld": "linker",
    "ourocc-nm": "lister",
    "ourocc-objcopy": "copier",
    "ourocc-ranlib": "indexer",
    "ourocc-size": "sizer",
    "ourocc-strip": "stripper",
}
_INHERITED_STACK_LIMITS = resource.getrlimit(resource.RLIMIT_STACK)
_INHERITED_CHILD_ACTION = _signal.getsignal(_signal.SIGCHLD)


def launch_by_name(path: str) -> None:
    """Run the command that `path` names, or leads to. launch.c may put a plus sign before it."""
    has_place = path.startswith("+") and sys.argv[0].endswith("ourocc-script")
    while "ourocc" not in os.path.basename(path) and os.path.islink(path):
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    launch(*command_named(os.path.basename(path)[has_place:]), has_place=has_place)


def command_named(name: str) -> tuple[str, list[str]]:
    """The module whose `main` it runs, and the arguments that go before the user's."""
    if name in _TOOLS:
        return "ourocc.driver.tools." + _TOOLS[name], []
    if name == "ourocc-sysroot":
        return "ourocc.library.sysroot_command", []
    if name.endswith(("-linux-gnu-ourocc", "-elf-ourocc")):
        return "ourocc.driver.main", ["--target=" + name.removesuffix("-ourocc")]
    return "ourocc.driver.main", []


def launch(module: str, first_arguments: list[str], has_place: bool = False) -> None:
    """Run `module.main(arguments)` and leave with its status."""
    for descriptor in (CLAIM, LISTENER) if has_place else ():
        os.set_inheritable(descriptor, False)
    gc.disable()
    # Compiled code never looks for Python's signals, so ^C must end the process by itself.
    if _signal.getsignal(_signal.SIGINT) == _signal.default_int_handler:
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
    if _INHERITED_CHILD_ACTION == _signal.SIG_IGN:  # then no child would leave its status
        _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
    # No file of ours may take a closed standard descriptor's place. This one cannot be used.
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if stream is None:
            os.open("/", os.O_PATH)
    sys.stderr = sys.stderr or sys.modules["_io"].StringIO()
    soft, hard = _INHERITED_STACK_LIMITS
    if 0 <= soft < STACK_BYTES:
        soft = STACK_BYTES if hard == resource.RLIM_INFINITY else min(hard, STACK_BYTES)
        resource.setrlimit(resource.RLIMIT_STACK, (soft, hard))
    sys.setrecursionlimit(1_000_000)
    sys.set_int_max_str_digits(40_000)  # a message may quote a product of the widest `_BitInt`s
    if is_compiled() and module.startswith("ourocc.driver"):
        _import_cheaply(module)
    __import__(module)
    if "ourocc.base.huge_pages" in sys.modules:
        sys.modules["ourocc.base.huge_pages"].allow()
    # Commands write with os.write, so there is nothing to flush and no reason to free anything.
    try:
        status = sys.modules[module].main([*first_arguments, *sys.argv[1:]])
    except (OSError, MemoryError) as error:
        sys.exit(f"ourocc: error: {str(error) or 'out of memory'}")
    # A plug-in or a client of the network may have started threads, or changed anything.
    is_pristine = "ourocc.library" not in sys.modules
    try:
        if has_place and status <= 1 and is_pristine and is_worth_keeping():
            _leave_a_worker()
    finally:
        os._exit(status)


def is_worth_keeping() -> bool:
    """Interpreted sources may be edited at any time, and a large process is slow to fork."""
    return is_compiled() and resident_bytes() < _LARGEST_TO_KEEP


def resident_bytes() -> int:
    with open("/proc/self/statm", "rb", buffering=0) as file:
        return int(file.read(256).split()[1]) * resource.getpagesize()


def _leave_a_worker() -> None:
    """It has nothing of the caller's, even for a moment. Its set-up is not in the caller's time."""
    os.chdir("/")
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        if descriptor != LISTENER:
            os.closerange(descriptor, descriptor + 1)  # the listing's own has gone already
    worker = os.fork()
    os.setpgid(worker, 0)  # in both, so that it is out of the group by the time that this ends
    if worker == 0:
        from ourocc.server.worker import serve

        serve()


def restore_inherited_state() -> None:
    """Undo `launch`, for a program that this process turns into."""
    resource.setrlimit(resource.RLIMIT_STACK, _INHERITED_STACK_LIMITS)
    _signal.signal(_signal.SIGCHLD, _INHERITED_CHILD_ACTION)


def is_compiled() -> bool:
    suffix = sys.modules["_imp"].extension_suffixes()[0]
    return os.path.exists(f"{os.path.dirname(__file__)}/driver/main{suffix}")


def _import_cheaply(module: str) -> None:
    """Stand in for the modules that compiled code imports but hardly uses."""
    _stand_in("typing", "Any ClassVar Final NoReturn final cast TYPE_CHECKING")
    _stand_in("mypy_extensions", "i8 i16 i32 i64 u8 u16 u32 u64 mypyc_attr trait")
    _stand_in("__future__", "annotations")
    # mypyc gives each module a lock and a spec, which one thread that reloads nothing never needs.
    lent = {
        "importlib": _Anything(),
        "importlib._bootstrap": _Anything(_get_module_lock=_NoLock, _DeadlockError=RuntimeError),
        "importlib.machinery": _Anything(ModuleSpec=_spec, ExtensionFileLoader=_spec),
    }
    if "importlib" in sys.modules:
        lent.clear()
    sys.modules.update(lent)
    __import__("ourocc.packages")
    __import__(module)
    for name in lent:
        del sys.modules[name]


class _NoLock(str):
    """Made from a module's name. Any built-in method will do for one that does nothing."""

    acquire = release = str.isascii


def _spec(name: str, loader: object = None, **_: object) -> object:
    return _Anything(name=name, _initializing=False, _uninitialized_submodules=[])


def _stand_in(name: str, unused: str) -> None:
    """Compiled code imports these names but never uses them, and the real modules take 10 ms."""
    if name in sys.modules:
        return
    stand_in = type(sys)(name)

    def from_real_module(attribute: str) -> object:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        if sys.modules[name] is stand_in:
            del sys.modules[name]
        return getattr(__import__(name), attribute)

    for attribute in unused.split():
        setattr(stand_in, attribute, _PLACEHOLDERS.get(attribute, int))
    vars(stand_in).update(TYPE_CHECKING=False, __getattr__=from_real_module, __spec__=_spec(name))
    sys.modules[name] = stand_in


_Anything: type = type(sys.implementation)  # types.SimpleNamespace, without the import
# The standard library, imported later, may really call these.
_PLACEHOLDERS: dict[str, object] = {"final": lambda item: item, "cast": lambda _, value: value}
