/* What is installed as each command. It starts Python with -E, before PYTHONHOME and the like can
 * break it; a script cannot, because pip drops the options from its first line. That line, in
 * `ourocc-script` beside this program, says which Python, however long its path or full of spaces.
 *
 * It uses no C library, so it costs one bare exec. setup.py builds it with ourocc itself. */

#if defined __x86_64__
enum { READ = 0, WRITE = 1, CLOSE = 3, EXECVE = 59, EXIT = 60, OPENAT = 257, READLINKAT = 267 };
__asm__(".globl _start; _start: mov %rsp, %rdi; call start\n"
        "kernel: mov %r8, %rax; mov %rcx, %r10; syscall; ret");
#elif defined __i386__
enum { READ = 3, WRITE = 4, CLOSE = 6, EXECVE = 11, EXIT = 1, OPENAT = 295, READLINKAT = 305 };
__asm__(".globl _start; _start: mov %esp, %eax; sub $12, %esp; push %eax; call start\n"
        "kernel: push %ebx; push %esi; mov 12(%esp), %ebx; mov 16(%esp), %ecx; mov 20(%esp), %edx\n"
        "mov 24(%esp), %esi; mov 28(%esp), %eax; int $0x80; pop %esi; pop %ebx; ret");
#else
enum { READ = 63, WRITE = 64, CLOSE = 57, EXECVE = 221, EXIT = 93, OPENAT = 56, READLINKAT = 78 };
#ifdef __aarch64__
__asm__(".globl _start; _start: mov x0, sp; bl start\nkernel: mov x8, x4; svc 0; ret");
#else
__asm__(".globl _start; _start: mv a0, sp; call start\nkernel: mv a7, a4; ecall; ret");
#endif
#endif

long kernel(long, long, long, long, long number);

enum { AT_FDCWD = -100, AT_EXECFN = 31, PATH_MAX = 4096, MAX_LINKS = 40 };

/* Returns the end of the copy. */
static char *copy(char *to, const char *from)
{
    while ((*to = *from++))
        to++;
    return to;
}

static char *last_name(char *path)
{
    char *name = path;
    while (*path)
        if (*path++ == '/')
            name = path;
    return name;
}

static _Noreturn void fail(const char *fault, const char *path)
{
    char text[3 * PATH_MAX];
    char *end = copy(copy(copy(copy(text, "ourocc: error: "), fault), path), "\n");
    kernel(2, (long)text, end - text, 0, WRITE);
    for (;;)
        kernel(127, 0, 0, 0, EXIT);
}

/* `path` has room for two of the longest, and the kernel reads no link through a longer one. */
static void follow_links(char *path)
{
    char target[PATH_MAX];
    for (int count = 0; count < MAX_LINKS; count++) {
        long size = kernel(AT_FDCWD, (long)path, (long)target, PATH_MAX - 1, READLINKAT);
        if (size < 0)
            return;
        target[size] = 0;
        copy(*target == '/' ? path : last_name(path), target);
    }
}

_Noreturn void start(long *stack)
{
    long count = *stack;
    char **given = (char **)stack + 1, **environment = given + count + 1, **entry = environment;
    while (*entry++)
        continue;
    while ((long)*entry != AT_EXECFN)
        entry += 2;

    char script[2 * PATH_MAX + 16], name[2 * PATH_MAX + 16], line[PATH_MAX + 3];
    copy(script, entry[1]);
    follow_links(script);
    copy(name, last_name(script));
    copy(last_name(script), "ourocc-script");
    long file = kernel(AT_FDCWD, (long)script, 0, 0, OPENAT);
    long size = kernel(file, (long)line, sizeof line - 1, 0, READ), end = 2;
    if (size < end)
        fail("a link to this command works, but a copy needs ", script);
    kernel(file, 0, 0, 0, CLOSE);
    while (end < size && line[end] != '\n')
        end++;
    line[end] = 0;

    char *arguments[count + 6], **next = arguments;
    *next++ = line + 2, *next++ = "-EP", *next++ = "--", *next++ = script, *next++ = name;
    for (long index = 1; index < count; index++)
        *next++ = given[index];
    *next = 0;
    if (last_name(line)[0] != 's')
        kernel((long)*arguments, (long)arguments, (long)environment, 0, EXECVE);
    /* Other installers write a line for sh or env, or one with options. */
    kernel((long)script, (long)(arguments + 3), (long)environment, 0, EXECVE);
    fail("cannot run ", *arguments);
}
