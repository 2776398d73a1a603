/* What a launcher and a worker must have in common. */

struct facts { long size; char bytes[1 << 15]; };

static void add(struct facts *facts, const void *data, long size)
{
    for (long at = 0; at < size; at++, facts->size++)
        if (facts->size < sizeof facts->bytes)
            facts->bytes[facts->size] = ((const char *)data)[at];
}

/* FNV-1a */
static unsigned long long hash(const char *data, long size)
{
    unsigned long long value = 0xcbf29ce484222325;
    for (long at = 0; at < size; at++)
        value = (value ^ (unsigned char)data[at]) * 0x100000001b3;
    return value;
}

static int are_same(const struct facts *one, const struct facts *other)
{
    long at = 0;
    while (at < one->size && at < sizeof one->bytes && one->bytes[at] == other->bytes[at])
        at++;
    return at == one->size && at == other->size;
}

/* Adds the lines of a file that begin with one of `prefixes`. Returns whether it could be read. */
static int add_lines(struct facts *facts, long folder, const char *name, const char *prefixes)
{
    static char text[sizeof facts->bytes];
    long file = kernel(openat, folder, name, 0), size = kernel(read, file, text, sizeof text - 1);
    kernel(close, file);
    if (size < 0 || size == sizeof text - 1)
        return 0;
    text[size] = 0;
    for (long start = 0, end = 0; end < size; start = end) {
        while (end < size && text[end++] != '\n')
            continue;
        if (begins(text + start, prefixes))
            add(facts, text + start, end - start);
    }
    return 1;
}

static int add_file(struct facts *facts, long folder, const char *name, int with_time)
{
    struct statx status;
    if (kernel(statx, folder, name, 0, STATX_BASIC_STATS, &status) < 0)
        return 0;
    add(facts, &status.inode, 8), add(facts, &status.device, 16);
    add(facts, status.changed, with_time ? 12 : 0);
    return 1;
}

/* The rights of a process, as peers.py lists them, and its umask. `process` is its /proc/N. */
static int describe(struct facts *facts, long process)
{
    static const char spaces[][12] = {"ns/mnt", "ns/user", "ns/pid",    "ns/net",
                                      "ns/ipc", "ns/uts",  "ns/cgroup", "ns/time"};
    const char *lines = "Umask|TracerPid|Uid|Gid|Groups|Cap|NoNewPrivs|Seccomp|";
    char link[64];
    facts->size = 0;
    if (!add_lines(facts, process, "status", lines))
        return 0;
    for (int index = 0; index < sizeof spaces / sizeof *spaces; index++)
        add(facts, link, kernel(readlinkat, process, spaces[index], link, sizeof link));
    add_lines(facts, process, "cgroup", "|");
    add_lines(facts, process, "attr/current", "|");
    return add_file(facts, process, "root", 0);
}

static int has_line(const struct facts *facts, const char *line)
{
    for (long at = 0; at < facts->size && at < sizeof facts->bytes - 64; at++)
        if (facts->bytes[at] == '\n' && begins(facts->bytes + at + 1, line))
            return 1;
    return 0;
}

/* A tracer must see the work. Seccomp's filters can be counted but not compared, and may punish
 * the use of a socket, so the only ones allowed are those of a whole container. */
static int is_unwatched(const struct facts *rights)
{
    static struct facts own, first;
    if (!has_line(rights, "TracerPid:\t0\n|"))
        return 0;
    if (!has_line(rights, "Seccomp:\t1|Seccomp:\t2|"))
        return 1;
    add_lines(&own, AT_FDCWD, "/proc/self/status", "Seccomp|");
    add_lines(&first, AT_FDCWD, "/proc/1/status", "Seccomp|");
    return has_line(rights, "Seccomp_filters|") && are_same(&own, &first);
}

/* What a worker inherits from its first command, and cannot change for the next. */
static int add_manners(struct facts *facts, char **environment)
{
    unsigned long long variables = 0; /* a sum, because shells reorder them */
    for (; *environment; environment++) {
        const char *each = *environment;
        if (begins(each, "OUROCC_WARM=0|") && !each[13])
            return 0;
        if (begins(each, "LD_PRELOAD=|") ? each[11] : begins(each, "LD_AUDIT=|") && each[9])
            return 0;
        if (begins(each, "OUROCC_WARM=|HOME=|LANG=|LC_ALL=|LC_CTYPE=|LOCPATH=|TZ|PYTHON|"))
            variables += hash(each, length(each) + 1);
    }
    add(facts, &variables, sizeof variables);
    for (int which = 0; which < RLIMIT_COUNT; which++) {
        i64 limits[2];
        if (kernel(prlimit64, 0, which, 0, limits) < 0)
            return 0;
        /* These would count earlier jobs against this one. */
        if ((which == RLIMIT_CPU || which == RLIMIT_DATA || which == RLIMIT_AS) && *limits != -1)
            return 0;
        add(facts, limits, sizeof limits);
    }
    char processors[1024];
    add(facts, processors, kernel(sched_getaffinity, 0, sizeof processors, processors));
    long numbers[4];
    numbers[0] = kernel(getpriority, 0), numbers[1] = kernel(ioprio_get, 1);
    numbers[2] = kernel(sched_getscheduler, 0), numbers[3] = kernel(personality, 0xffffffff);
    add(facts, numbers, sizeof numbers);
    return facts->size <= sizeof facts->bytes;
}

/* Writes a name that only launchers with the same rights, manners and installation arrive at. */
static char *name_pool(char *to, struct facts *rights, const char *script, char **environment)
{
    static struct facts manners;
    if (!add_manners(&manners, environment) || !add_file(&manners, AT_FDCWD, script, 1))
        return 0;
    long own = kernel(openat, AT_FDCWD, "/proc/self", O_PATH | O_CLOEXEC);
    int is_fit = describe(rights, own) && is_unwatched(rights);
    kernel(close, own);
    add(&manners, rights->bytes, rights->size <= sizeof rights->bytes ? rights->size : 0);
    if (!is_fit || rights->size > sizeof rights->bytes || manners.size > sizeof manners.bytes)
        return 0;
    unsigned long long key = hash(manners.bytes, manners.size);
    to = copy_number(copy(to, "ourocc/"), (unsigned)(key >> 32));
    return copy(copy_number(copy(to, "-"), (unsigned)key), "/");
}
