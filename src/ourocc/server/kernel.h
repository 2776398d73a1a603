/* All that the launcher has in place of a C library. */

#if defined __x86_64__
#define NUMBER(x86_64, i386, others) x86_64
__asm__(".globl _start; _start: mov %rsp, %rdi; call start\n"
        "enter: mov %r9, %rax; mov %rcx, %r10; syscall; ret");
#elif defined __i386__
#define NUMBER(x86_64, i386, others) i386
__asm__(".globl _start; _start: mov %esp, %eax; sub $12, %esp; push %eax; call start\n"
        "enter: push %ebx; push %esi; push %edi; mov 16(%esp), %ebx; mov 20(%esp), %ecx\n"
        "mov 24(%esp), %edx; mov 28(%esp), %esi; mov 32(%esp), %edi; mov 36(%esp), %eax\n"
        "int $0x80; pop %edi; pop %esi; pop %ebx; ret");
#elif defined __aarch64__
#define NUMBER(x86_64, i386, others) others
__asm__(".globl _start; _start: mov x0, sp; bl start\nenter: mov x8, x5; svc 0; ret");
#else
#define NUMBER(x86_64, i386, others) others
__asm__(".globl _start; _start: mv a0, sp; call start\nenter: mv a7, a5; ecall; ret");
#endif

enum {
    SYS_bind = NUMBER(49, 361, 200),
    SYS_close = NUMBER(3, 6, 57),
    SYS_connect = NUMBER(42, 362, 203),
    SYS_dup3 = NUMBER(292, 330, 24),
    SYS_execve = NUMBER(59, 11, 221),
    SYS_exit = NUMBER(60, 1, 93),
    SYS_getdents64 = NUMBER(217, 220, 61),
    SYS_getpriority = NUMBER(140, 96, 141),
    SYS_ioprio_get = NUMBER(252, 290, 31),
    SYS_listen = NUMBER(50, 363, 201),
    SYS_lseek = NUMBER(8, 19, 62),
    SYS_memfd_create = NUMBER(319, 356, 279),
    SYS_openat = NUMBER(257, 295, 56),
    SYS_personality = NUMBER(135, 136, 92),
    SYS_pipe2 = NUMBER(293, 331, 59),
    SYS_ppoll = NUMBER(271, 309, 73),
    SYS_prlimit64 = NUMBER(302, 340, 261),
    SYS_read = NUMBER(0, 3, 63),
    SYS_readlinkat = NUMBER(267, 305, 78),
    SYS_recvmsg = NUMBER(47, 372, 212),
    SYS_renameat2 = NUMBER(316, 353, 276),
    SYS_rt_sigprocmask = NUMBER(14, 175, 135),
    SYS_sched_getaffinity = NUMBER(204, 242, 123),
    SYS_sched_getscheduler = NUMBER(145, 157, 120),
    SYS_sendmsg = NUMBER(46, 370, 211),
    SYS_setsockopt = NUMBER(54, 366, 208),
    SYS_socket = NUMBER(41, 359, 198),
    SYS_statx = NUMBER(332, 383, 291),
    SYS_unlinkat = NUMBER(263, 301, 35),
    SYS_write = NUMBER(1, 4, 64),
};

/* These are the same on all four machines. */
enum { AT_FDCWD = -100, AT_EXECFN = 31, PATH_MAX = 4096, EAGAIN = 11, EADDRINUSE = 98 };
enum { O_WRONLY = 1, O_CREAT = 0100, O_EXCL = 0200, O_CLOEXEC = 02000000, O_PATH = 010000000 };
enum { MFD_CLOEXEC = 1, POLLIN = 1, POLLOUT = 4, SIG_SETMASK = 2, STATX_BASIC_STATS = 0x7ff };
enum { AF_UNIX = 1, SOCK_SEQPACKET = 5, SOL_SOCKET = 1, SO_PASSCRED = 16, SCM_RIGHTS = 1 };
enum { SOCK_NONBLOCK = 04000, MSG_NOSIGNAL = 0x4000 };
enum { SEEK_SET, SEEK_CUR };
enum { RLIMIT_CPU = 0, RLIMIT_FSIZE = 1, RLIMIT_DATA = 2, RLIMIT_AS = 9, RLIMIT_COUNT = 16 };

typedef long long i64;
struct iovec { void *base; long size; };
struct msghdr {
    void *name; int name_size;
    struct iovec *parts; long count;
    void *control; long control_size;
    int flags;
};
struct cmsghdr { long size; int level, type; };
struct dirent64 { i64 inode, offset; unsigned short size; char type, name[]; };
struct statx { i64 kind[4], inode, sizes[7], changed[2], times[3], device, mount, more[13]; };

long enter(long, long, long, long, long, long number);
#define PADDED(number, a, b, c, d, e, ...) \
    enter((long)(a), (long)(b), (long)(c), (long)(d), (long)(e), number)
#define kernel(name, ...) PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0)

/* Returns the end of the copy. */
static char *copy(char *to, const char *from)
{
    while ((*to = *from++))
        to++;
    return to;
}

static char *copy_number(char *to, unsigned long number)
{
    if (number >= 10)
        to = copy_number(to, number / 10);
    *to++ = '0' + number % 10;
    *to = 0;
    return to;
}

static long length(const char *text)
{
    long size = 0;
    while (text[size])
        size++;
    return size;
}

/* Whether `text` begins with one of `prefixes`, each of which ends with a bar. */
static int begins(const char *text, const char *prefixes)
{
    while (*prefixes) {
        for (const char *next = text; *prefixes == *next && *next != '|'; next++)
            prefixes++;
        if (*prefixes == '|')
            return 1;
        while (*prefixes++ != '|')
            continue;
    }
    return 0;
}

/* Waits until `descriptor` is ready: for ever, if `seconds` is 0. */
static int await(long descriptor, short event, long seconds)
{
    struct { int descriptor; short wanted, seen; } watch = {descriptor, event, 0};
    long limit[2] = {seconds, 0};
    return kernel(ppoll, &watch, 1, seconds ? limit : 0) > 0;
}

static int write_all(long descriptor, const char *data, long size)
{
    while (size > 0) {
        long done = kernel(write, descriptor, data, size);
        if (done > 0)
            data += done, size -= done;
        else if (done != -EAGAIN || !await(descriptor, POLLOUT, 0))
            return 0;
    }
    return 1;
}

static _Noreturn void leave(long status)
{
    for (;;)
        kernel(exit, status);
}

static _Noreturn void fail(long status, const char *fault, const char *path)
{
    char text[3 * PATH_MAX];
    write_all(2, text, copy(copy(copy(copy(text, "ourocc: error: "), fault), path), "\n") - text);
    leave(status);
}
