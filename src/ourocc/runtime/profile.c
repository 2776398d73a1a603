/* For -fprofile-generate: adds a program's counts to its profile. opt/profile has the other half.
 *
 * Each program and shared library has its own copy. It may run in a signal handler or beside a
 * counted `malloc`, and the program may have its own `read`, so it goes straight to the kernel. */

#include "runtime.h"

extern long syscall(long, ...);
extern char *getenv(const char *);
extern int *__errno_location(void);
extern int pthread_atfork(void (*)(void), void (*)(void), void (*)(void));

#if defined __x86_64__
#define NUMBER(x86_64, i386, others) x86_64
#elif defined __i386__
#define NUMBER(x86_64, i386, others) i386
#else
#define NUMBER(x86_64, i386, others) others
#endif

enum {
    CLOSE = NUMBER(3, 6, 57),
    FLOCK = NUMBER(73, 143, 32),
    FTRUNCATE = NUMBER(77, 93, 46),
    GETPID = NUMBER(39, 20, 172),
    GETTID = NUMBER(186, 224, 178),
    LSEEK = NUMBER(8, 19, 62),
    MKDIRAT = NUMBER(258, 296, 34),
    MMAP = NUMBER(9, 192, 222),
    MUNMAP = NUMBER(11, 91, 215),
    OPENAT = NUMBER(257, 295, 56),
    READ = NUMBER(0, 3, 63),
    SCHED_YIELD = NUMBER(24, 158, 124),
    WRITE = NUMBER(1, 4, 64),
};
enum { EINTR = 4, LOCK_EX = 2, LOCK_UN = 8, PATH_MAX = 4096, TARGETS = 8 };
#define AT_FDCWD -100L
#define READ_WRITE_CREATE 02000102L /* and close on exec */
#define MAGIC 0x316672706f72756fULL /* "ouroprf1" */

/* In memory a callee is an address, and in a file an identity. */
struct site {
    u64 calls;
    struct target {
        u64 callee;
        i64 count;
    } targets[TARGETS];
};

struct layout {
    u64 function_count, counter_count, site_count;
    struct {
        u64 identity, checksum, counter_count, site_count;
    } functions[];
};

struct unit {
    const char *path;
    const struct layout *layout;
    u64 *counters; /* then the sites, then the address of each function that has run */
    void (*runtime)(void); /* which is what has this file linked */
};

/* The unit's layout follows, then its counters, then its sites. */
struct header {
    u64 magic, seal, total;
};

extern struct unit __start___ourocc_profile_units[] __attribute__((weak, visibility("hidden")));
extern struct unit __stop___ourocc_profile_units[] __attribute__((weak, visibility("hidden")));
#define EACH_UNIT(unit) \
    for (struct unit *unit = __start___ourocc_profile_units; \
         unit < __stop___ourocc_profile_units; unit++)

static struct site *sites_of(const struct unit *unit)
{
    return (struct site *)(unit->counters + unit->layout->counter_count);
}

static u64 *addresses_of(const struct unit *unit)
{
    return (u64 *)(sites_of(unit) + unit->layout->site_count);
}

/* Counting callees */

/* After Misra and Gries: no count is too high, or too low by more than a ninth of the calls. */
static inline __attribute__((always_inline))
void count_call(struct site *site, u64 callee, int is_atomic)
{
#define ADD(place, amount) \
    (is_atomic ? __atomic_add_fetch(&(place), amount, __ATOMIC_RELAXED) : ((place) += amount))
    struct target *const end = site->targets + TARGETS;
    ADD(site->calls, 1);
    for (struct target *target = site->targets; target < end; target++)
        if (target->callee == callee) {
            ADD(target->count, 1);
            return;
        }
    for (struct target *target = site->targets; target < end; target++) {
        if (!target->callee)
            __sync_bool_compare_and_swap(&target->callee, 0, callee);
        if (target->callee == callee) {
            ADD(target->count, 1);
            return;
        }
    }
    for (struct target *target = site->targets; target < end; target++)
        if (ADD(target->count, -1) <= 0)
            target->callee = target->count = 0;
#undef ADD
}

void __ourocc_profile_call(struct site *site, word callee)
{
    count_call(site, callee, 0);
}

void __ourocc_profile_atomic_call(struct site *site, word callee)
{
    count_call(site, callee, 1);
}

/* Naming callees */

static void *allocate(word size)
{
    long address = syscall(MMAP, 0L, size, 3L, 0x22L, -1L, 0L);
    return address == -1 ? 0 : (void *)address;
}

/* A hash table, at most half full, from the functions' addresses to their identities. */
struct names {
    word size;
    struct name {
        u64 address, identity;
    } *entries;
};

static struct name *entry_for(const struct names *names, u64 address)
{
    word at = address * 0x9e3779b97f4a7c15 >> 32;
    while (names->entries[at &= names->size - 1].address && names->entries[at].address != address)
        at++;
    return &names->entries[at];
}

static struct names gather_names(void)
{
    word count = 0;
    EACH_UNIT(unit) count += unit->layout->function_count;
    struct names names = {1};
    while (names.size <= 2 * count)
        names.size *= 2;
    if ((names.entries = allocate(names.size * sizeof *names.entries)))
        EACH_UNIT(unit)
            for (word i = 0; i < unit->layout->function_count; i++) {
                struct name name = {addresses_of(unit)[i], unit->layout->functions[i].identity};
                if (name.address)
                    *entry_for(&names, name.address) = name;
            }
    return names;
}

static void merge_site(struct site *to, const struct site *from, const struct names *names)
{
    to->calls += from->calls;
    for (int i = 0; i < TARGETS; i++) {
        struct target new = from->targets[i], *least = to->targets;
        if (new.count <= 0 || !(new.callee = entry_for(names, new.callee)->identity))
            continue;
        for (struct target *old = to->targets; old < to->targets + TARGETS; old++) {
            if (old->callee == new.callee) {
                new.count += (least = old)->count;
                break;
            }
            least = old->count < least->count ? old : least;
        }
        if (new.count > least->count)
            *least = new;
    }
}

/* Paths */

struct text {
    word length; /* PATH_MAX if it did not fit */
    char characters[PATH_MAX + 1];
};

static void add_character(struct text *text, char character)
{
    if (text->length < PATH_MAX)
        text->characters[text->length++] = character;
    text->characters[text->length] = 0;
}

static void add_text(struct text *text, const char *more)
{
    while (more && *more)
        add_character(text, *more++);
}

static void add_number(struct text *text, word number)
{
    if (number > 9)
        add_number(text, number / 10);
    add_character(text, '0' + number % 10);
}

/* %p is the process's number, and %q{NAME} a variable of the environment. */
static void add_expanded(struct text *text, const char *pattern)
{
    for (; *pattern; pattern++) {
        const char *end = pattern;
        if (pattern[0] == '%' && pattern[1] == 'q' && pattern[2] == '{')
            while (*end && *end != '}')
                end++;
        if (pattern[0] == '%' && pattern[1] == 'p') {
            add_number(text, syscall(GETPID));
            pattern++;
        } else if (end > pattern && *end) {
            word start = text->length;
            for (pattern += 3; pattern < end; pattern++)
                add_character(text, *pattern);
            const char *value = getenv(text->characters + start);
            text->characters[text->length = start] = 0;
            add_text(text, value);
        } else
            add_character(text, *pattern);
    }
}

static void find_path(struct text *path, const char *given)
{
    const char *prefix = getenv("GCOV_PREFIX"), *digits = getenv("GCOV_PREFIX_STRIP");
    word strip = 0;
    while (digits && *digits >= '0' && *digits <= '9' && strip < PATH_MAX)
        strip = 10 * strip + *digits++ - '0';
    int is_moved = strip || (prefix && *prefix);
    for (const char *rest = given + 1; *rest && strip; rest++)
        if (*rest == '/')
            given = rest, strip--;
    path->characters[path->length = 0] = 0;
    add_text(path, prefix);
    if (path->length)
        add_character(path, '/');
    add_expanded(path, given + (is_moved && *given == '/'));
}

static long open_with_folders(char *path)
{
    long file = syscall(OPENAT, AT_FDCWD, path, READ_WRITE_CREATE, 0666L);
    if (file >= 0)
        return file;
    for (char *end = path; *end; end++)
        if (*end == '/') {
            *end = 0;
            syscall(MKDIRAT, AT_FDCWD, path, 0777L);
            *end = '/';
        }
    return syscall(OPENAT, AT_FDCWD, path, READ_WRITE_CREATE, 0666L);
}

/* Files */

/* Reads or writes from where the file stands. Returns whether all of it went. */
static int transfer(long call, long file, const void *bytes, word size)
{
    while (size) {
        long done = syscall(call, file, bytes, size);
        if (done > 0)
            bytes = (const char *)bytes + done, size -= done;
        else if (done == 0 || *__errno_location() != EINTR)
            return 0;
    }
    return 1;
}

static void complain(const char *path, const char *complaint)
{
    static struct text line;
    line.length = 0;
    add_text(&line, "profiling: ");
    add_text(&line, path);
    add_text(&line, complaint);
    transfer(WRITE, 2, line.characters, line.length);
}

static u64 seal_of(const struct header *header, word size)
{
    word count = size / sizeof(u64) - 2;
    u64 state = count;
    for (const u64 *each = (const u64 *)header + 2; count--; each++) {
        state = (state ^ *each) * 0x9e3779b97f4a7c15;
        state ^= state >> 32;
    }
    return state;
}

static word words_in(const struct layout *layout)
{
    return (sizeof *layout + layout->function_count * sizeof *layout->functions) / sizeof(u64);
}

static int is_profile_of(const struct layout *layout, const struct header *header, word size)
{
    for (word i = 0; i < words_in(layout); i++)
        if (((const u64 *)(header + 1))[i] != ((const u64 *)layout)[i])
            return 0;
    return header->magic == MAGIC && header->seal == seal_of(header, size);
}

/* Adds to what the locked file holds. Returns whether the sum was written. */
static int merge(const struct unit *unit, long file, const char *path, u64 total,
                 const struct names *names)
{
    const struct layout *layout = unit->layout;
    word size = sizeof(struct header) + (words_in(layout) + layout->counter_count) * sizeof(u64)
        + layout->site_count * sizeof(struct site);
    struct header *header = allocate(size);
    if (!header)
        return 0;
    u64 *words = (u64 *)(header + 1), *counters = words + words_in(layout);
    word length = syscall(LSEEK, file, 0L, 2L);
    syscall(LSEEK, file, 0L, 0L);
    int is_read = length == size && transfer(READ, file, header, size);
    if (!is_read || !is_profile_of(layout, header, size)) {
        if (length) {
            complain(path, ": replacing a profile that is damaged, or is of another build\n");
            syscall(FTRUNCATE, file, 0L);
        }
        for (word i = 0; i < size / sizeof(u64); i++)
            ((u64 *)header)[i] = 0;
        for (word i = 0; i < words_in(layout); i++)
            words[i] = ((const u64 *)layout)[i];
    }
    for (word i = 0; i < layout->counter_count; i++)
        counters[i] += unit->counters[i];
    struct site *sites = (struct site *)(counters + layout->counter_count);
    for (word i = 0; i < layout->site_count; i++)
        merge_site(sites + i, sites_of(unit) + i, names);
    header->magic = MAGIC;
    header->total += total;
    header->seal = seal_of(header, size);
    syscall(LSEEK, file, 0L, 0L);
    int is_written = transfer(WRITE, file, header, size);
    syscall(MUNMAP, header, size);
    return is_written;
}

static void write_units(void)
{
    static struct text path;
    struct names names = gather_names();
    u64 total = 0;
    EACH_UNIT(unit)
        for (word i = 0; i < unit->layout->counter_count; i++)
            total += unit->counters[i];
    EACH_UNIT(unit) {
        find_path(&path, unit->path);
        int can_write = names.entries && path.length < PATH_MAX;
        long file = can_write ? open_with_folders(path.characters) : -1;
        while (file >= 0 && syscall(FLOCK, file, (long)LOCK_EX) < 0 && *__errno_location() == EINTR)
            continue;
        if (file < 0 || !merge(unit, file, path.characters, total, &names))
            complain(path.characters, ": cannot write the profile\n");
        if (file >= 0) {
            syscall(FLOCK, file, (long)LOCK_UN); /* a child that was just forked has it open too */
            syscall(CLOSE, file);
        }
    }
    if (names.entries)
        syscall(MUNMAP, names.entries, names.size * sizeof *names.entries);
}

/* The process */

enum action { DUMP = 1, RESET = 2, FLUSH = DUMP | RESET, JOIN = 4, LEAVE = 8 };

struct module {
    struct module *next;
    void (*act)(enum action);
};

/* Shared by the program and by the libraries that can see it, so that one call reaches them all. */
__attribute__((weak, visibility("default"))) struct process {
    struct module *modules;
    long locker; /* the thread that is acting */
} __ourocc_profile_process;

static long owner; /* the process whose counts these are; a child of `vfork` only borrows them */
static int is_dumped;

static void reset(void)
{
    EACH_UNIT(unit)
        for (u64 *each = unit->counters; each < addresses_of(unit); each++)
            if (*each) /* a page that is only read is not copied */
                *each = 0;
    owner = syscall(GETPID);
    is_dumped = 0;
}

static void act(enum action action)
{
    if (action & DUMP) {
        if (is_dumped || owner != syscall(GETPID))
            return;
        write_units();
        is_dumped = 1;
    }
    if (action & RESET)
        reset();
}

static struct module self = {0, act};

static void act_with_lock(enum action action)
{
    struct process *process = &__ourocc_profile_process;
    int error = *__errno_location();
    long thread = syscall(GETTID), locker;
    while ((locker = __sync_val_compare_and_swap(&process->locker, 0, thread))) {
        /* A signal handler has interrupted the very same work, or `clone` has copied the lock. */
        if (locker == thread || owner != syscall(GETPID))
            return;
        syscall(SCHED_YIELD);
    }
    if (action == JOIN) {
        self.next = process->modules;
        process->modules = &self;
    } else if (action == LEAVE) {
        act(DUMP);
        for (struct module **link = &process->modules; *link; link = &(*link)->next)
            if (*link == &self) {
                *link = self.next;
                break;
            }
    } else
        for (struct module *module = process->modules; module; module = module->next)
            module->act(action);
    __atomic_store_n(&process->locker, 0, __ATOMIC_RELEASE);
    *__errno_location() = error;
}

static void begin_child(void)
{
    __ourocc_profile_process.locker = 0; /* the thread that held it was not copied */
    reset();
}

static void start(void)
{
    owner = syscall(GETPID);
    act_with_lock(JOIN);
    pthread_atfork(0, 0, begin_child);
}

static void finish(void)
{
    act_with_lock(LEAVE);
}

/* Before every constructor of the program's own, and after every destructor. */
__attribute__((section(".init_array.00100"), used)) static void (*first)(void) = start;
__attribute__((section(".fini_array.00100"), used)) static void (*last)(void) = finish;

/* Before `exec`, which may fail. */
void __ourocc_profile_flush(void)
{
    act_with_lock(FLUSH);
}

ROUTINE void __gcov_dump(void)
{
    act_with_lock(DUMP);
}

ROUTINE void __gcov_reset(void)
{
    act_with_lock(RESET);
}
