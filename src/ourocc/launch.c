/* What is installed as each command. It hands the command to a warm worker, if there is one.
 *
 * Otherwise it starts Python with -E, before PYTHONHOME and the like can break it; a script cannot,
 * because pip drops the options from its first line. That line, in `ourocc-script` beside this
 * program, says which Python, however long its path or full of spaces.
 *
 * It uses no C library, so it costs one bare exec. setup.py builds it with ourocc itself. */

#include "server/kernel.h"

#include "server/client.h"

enum { MAX_LINKS = 40, CANNOT_RUN = 127 };

static char *last_name(char *path)
{
    char *name = path;
    while (*path)
        if (*path++ == '/')
            name = path;
    return name;
}

/* `path` has room for two of the longest, and the kernel reads no link through a longer one. */
static void follow_links(char *path)
{
    char target[PATH_MAX];
    for (int count = 0; count < MAX_LINKS; count++) {
        long size = kernel(readlinkat, AT_FDCWD, path, target, PATH_MAX - 1);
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
    copy(copy(name, "+"), last_name(script));
    copy(last_name(script), "ourocc-script");
    char *arguments[count + 6], **words = arguments + 3, **next = words;
    *next++ = script, *next++ = name + 1;
    for (long index = 1; index < count; index++)
        *next++ = given[index];
    *next = 0;
    if (run_warm(words, environment) == RUN_AND_STAY)
        words[1] = name; /* the plus sign tells launch.py */

    long file = kernel(openat, AT_FDCWD, script, O_CLOEXEC);
    long size = kernel(read, file, line, sizeof line - 1), end = 2;
    if (size < end)
        fail(CANNOT_RUN, "a link to this command works, but a copy needs ", script);
    while (end < size && line[end] != '\n')
        end++;
    line[end] = 0;
    arguments[0] = line + 2, arguments[1] = "-EP", arguments[2] = "--";
    if (last_name(line)[0] != 's')
        kernel(execve, *arguments, arguments, environment);
    /* Other installers write a line for sh or env, or one with options. */
    kernel(execve, script, words, environment);
    fail(CANNOT_RUN, "cannot run ", *arguments);
}
