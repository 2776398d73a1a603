"""Work that is mostly start-up and headers: libraries of many small files, and configure's probes.

These are compiled but not run. The compiler was not tuned on them.
"""

from collections.abc import Callable

from ourolab.bench.programs import Program
from ourolab.sources import debian_source, made_of

_HEADERS = """assert ctype dirent dlfcn errno fcntl float fnmatch getopt glob grp iconv inttypes
    langinfo limits locale math netdb poll pthread pwd regex sched semaphore setjmp signal stdarg
    stdbool stddef stdint syslog termios time unistd utime wchar wctype arpa/inet netinet/in
    sys/file sys/ioctl sys/mman sys/param sys/resource sys/select sys/socket sys/time sys/uio
    sys/utsname sys/wait""".split()
_FUNCTIONS = """alarm bzero chown clock_gettime dup2 fchdir fdatasync fork fseeko ftruncate getcwd
    getgroups gethostname getpagesize getrlimit gettimeofday gmtime_r isatty lchown localtime_r
    lstat memchr memmove mempcpy mkdir mkfifo mkstemp mmap munmap nanosleep nl_langinfo openat poll
    pread putenv readlink realpath select setenv setlocale sigaction socket strcasecmp strdup
    strerror strndup strtoll uname utimes vasprintf""".split()
# What Autoconf puts before the header that it is looking for.
_USUAL = "stdio stdlib string inttypes stdint strings sys/stat sys/types unistd".split()


def _library(package: str, pattern: str, flags: str, skipped: str = "") -> Callable[[], Program]:
    def program() -> Program:
        folder = debian_source(package)
        sources = [path for path in folder.glob(pattern) if path.stem not in skipped.split()]
        words = [f"-I{folder / flag[2:]}" if flag[:2] == "-I" else flag for flag in flags.split()]
        return Program(sorted(sources), words, [])

    return program


def _including(names: list[str]) -> str:
    return "".join(f"#include <{name}.h>\n" for name in names)


def _probes(name: str, texts: list[str], stage: str) -> Callable[[], Program]:
    def program() -> Program:
        files = {f"conftest{number}.c": text for number, text in enumerate(texts)}
        folder = made_of(name, files)
        return Program([folder / file for file in files], [], [], stage=stage)

    return program


LIBRARIES = {
    "cminpack": _library("cminpack", "*.c", "-I."),
    "erfa": _library("erfa", "src/*.c", "", "erfaversion t_erfa_c t_erfa_c_extra"),
    "libtomcrypt": _library("libtomcrypt", "src/m*/**/*.c", "-Isrc/headers -DLTC_SOURCE"),
    "libtommath": _library("libtommath", "bn_*.c", ""),
    "silk": _library(
        "opus", "silk/*.c", "-Iinclude -Icelt -Isilk -Isilk/float -DOPUS_BUILD -DVAR_ARRAYS"
    ),
}
_CALLS = [f"char {name}();\nint main(void) {{ return {name}(); }}\n" for name in _FUNCTIONS]
PROBES = {
    "probe-E": _probes("probe-E", [_including([name]) for name in _HEADERS], "-E"),
    "probe-c": _probes("probe-c", [_including([*_USUAL, name]) for name in _HEADERS], "-c"),
    "probe-link": _probes("probe-link", _CALLS, ""),
}
