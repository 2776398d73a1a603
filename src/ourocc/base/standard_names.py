"""Which header declares a well-known name, and which library defines it."""

from typing import Final

# Each of these also comes with the suffixes `f` and `l`.
_MATH: Final = """
acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1
fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p
log2 logb lrint lround modf nan nearbyint nextafter nexttoward pow remainder remquo rint round
scalbln scalbn sin sincos sinh sqrt tan tanh tgamma trunc
"""
_COMPLEX: Final = """
cabs cacos cacosh carg casin casinh catan catanh ccos ccosh cexp cimag clog conj cpow cproj creal
csin csinh csqrt ctan ctanh
"""
_HEADERS: Final = {
    "assert.h": "assert static_assert",
    "ctype.h": """isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace
        isupper isxdigit tolower toupper""",
    "dirent.h": "DIR closedir opendir readdir",
    "dlfcn.h": "RTLD_LAZY RTLD_NOW dlclose dlerror dlopen dlsym",
    "errno.h": "EACCES EAGAIN EDOM EEXIST EILSEQ EINTR EINVAL EIO ENOENT ENOMEM EPERM ERANGE errno",
    "fcntl.h": "O_APPEND O_CREAT O_EXCL O_NONBLOCK O_RDONLY O_RDWR O_TRUNC O_WRONLY fcntl open",
    "fenv.h": """feclearexcept fegetenv fegetround feholdexcept fenv_t feraiseexcept fesetenv
        fesetround fetestexcept feupdateenv""",
    "float.h": "DBL_EPSILON DBL_MAX DBL_MIN FLT_EPSILON FLT_MAX FLT_MIN LDBL_MAX LDBL_MIN",
    "inttypes.h": """PRId16 PRId32 PRId64 PRId8 PRIdMAX PRIdPTR PRIi32 PRIi64 PRIu16 PRIu32 PRIu64
        PRIu8 PRIuMAX PRIuPTR PRIx16 PRIx32 PRIx64 PRIx8 PRIxPTR strtoimax strtoumax""",
    "limits.h": """CHAR_BIT CHAR_MAX CHAR_MIN INT_MAX INT_MIN LLONG_MAX LLONG_MIN LONG_MAX LONG_MIN
        PATH_MAX SCHAR_MAX SCHAR_MIN SHRT_MAX SHRT_MIN UCHAR_MAX UINT_MAX ULLONG_MAX ULONG_MAX
        USHRT_MAX""",
    "locale.h": "LC_ALL localeconv setlocale",
    "math.h": "HUGE_VAL INFINITY M_E M_PI NAN fpclassify isfinite isinf isnan isnormal signbit",
    "pthread.h": """PTHREAD_MUTEX_INITIALIZER pthread_cond_t pthread_create pthread_join
        pthread_mutex_init pthread_mutex_lock pthread_mutex_t pthread_mutex_unlock pthread_t""",
    "setjmp.h": "jmp_buf longjmp setjmp",
    "signal.h": "SIGABRT SIGINT SIGKILL SIGSEGV SIGTERM kill raise sig_atomic_t sigaction signal",
    "stdalign.h": "alignas alignof",
    "stdarg.h": "va_arg va_copy va_end va_list va_start",
    "stdatomic.h": """atomic_bool atomic_exchange atomic_fetch_add atomic_fetch_sub atomic_flag
        atomic_int atomic_load atomic_store atomic_uint""",
    "stdbool.h": "bool false true",
    "stddef.h": "NULL max_align_t offsetof ptrdiff_t size_t wchar_t",
    "stdint.h": """INT16_MAX INT16_MIN INT32_MAX INT32_MIN INT64_C INT64_MAX INT64_MIN INT8_MAX
        INT8_MIN INTPTR_MAX SIZE_MAX UINT16_MAX UINT32_C UINT32_MAX UINT64_C UINT64_MAX UINT8_MAX
        UINTPTR_MAX int16_t int32_t int64_t int8_t intmax_t intptr_t uint16_t uint32_t uint64_t
        uint8_t uintmax_t uintptr_t""",
    "stdio.h": """BUFSIZ EOF FILE FILENAME_MAX SEEK_CUR SEEK_END SEEK_SET clearerr fclose fdopen
        feof ferror fflush fgetc fgets fileno fopen fpos_t fprintf fputc fputs fread freopen fscanf
        fseek ftell fwrite getc getchar getline pclose perror popen printf putc putchar puts remove
        rename rewind scanf setbuf setvbuf snprintf sprintf sscanf stderr stdin stdout tmpfile
        ungetc vfprintf vprintf vsnprintf vsprintf""",
    "stdlib.h": """EXIT_FAILURE EXIT_SUCCESS RAND_MAX _Exit abort abs aligned_alloc atexit atof atoi
        atol atoll bsearch calloc div exit free getenv labs llabs malloc mkstemp qsort rand realloc
        realpath setenv srand strtod strtof strtol strtold strtoll strtoul strtoull system""",
    "string.h": """memchr memcmp memcpy memmove memset stpcpy strcat strchr strcmp strcoll strcpy
        strcspn strdup strerror strlen strncat strncmp strncpy strndup strnlen strpbrk strrchr
        strspn strstr strtok strtok_r""",
    "strings.h": "bzero strcasecmp strncasecmp",
    "sys/mman.h": "MAP_FAILED MAP_PRIVATE MAP_SHARED PROT_READ PROT_WRITE mmap mprotect munmap",
    "sys/stat.h": "chmod fstat mkdir stat",
    "sys/time.h": "gettimeofday",
    "sys/types.h": "gid_t mode_t off_t pid_t ssize_t uid_t",
    "sys/wait.h": "WEXITSTATUS WIFEXITED wait waitpid",
    "time.h": """CLOCKS_PER_SEC CLOCK_MONOTONIC CLOCK_REALTIME clock clock_gettime clock_t ctime
        difftime gmtime localtime mktime nanosleep strftime time time_t""",
    "unistd.h": """STDERR_FILENO STDIN_FILENO STDOUT_FILENO _exit access chdir close dup dup2 execl
        execv execvp fork getcwd getopt getpid isatty lseek optarg optind pipe read sleep unlink
        usleep write""",
    "wchar.h": "WEOF mbstate_t wcscmp wcscpy wcslen wint_t wprintf",
}
# By how their names begin. Since glibc 2.34, the C library itself has threads and `dlopen`.
_LIBRARIES: Final = {
    "-latomic": "__atomic_",
    "-ldl": "dlclose dlerror dlopen dlsym",
    "-lz": "adler32 crc32 deflateInit gzopen inflateInit zlibVersion",
    "-pthread": "pthread_",
}


def _is_in_family(name: str, family: str) -> bool:
    names = family.split()
    return name in names or (name.endswith(("f", "l")) and name[:-1] in names)


def header_of(name: str) -> str:
    """Empty if it is not known."""
    for header, names in _HEADERS.items():
        if name in names and name in names.split():
            return header
    if _is_in_family(name, _MATH):
        return "math.h"
    return "complex.h" if _is_in_family(name, _COMPLEX) else ""


def library_of(name: str) -> str:
    """The option that links it, if it is known to be outside the C library."""
    for option, beginnings in _LIBRARIES.items():
        if name.startswith(tuple(beginnings.split())):
            return option
    return "-lm" if header_of(name) in ("complex.h", "fenv.h", "math.h") else ""
