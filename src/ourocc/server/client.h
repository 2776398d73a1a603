/* Having a warm worker run the command. job.py is the other half.
 *
 * A pool is a row of places, each an abstract socket. A launcher claims the first free place by
 * binding a second name, which the kernel frees however the launcher ends. If nobody listens there,
 * the command runs directly, and its process then stays as that place's worker.
 *
 * A worker only reads. It returns files and text in the spool, and the launcher writes them. So
 * until a job is whole nothing has happened, and after any failure the command can run directly. */

#include "identity.h"

/* A caller's descriptors keep their numbers in the worker, whose own lie between these. */
enum { CLAIM = 128, LISTENER = 129, LAST_OWN = 133 };
enum { PLACES = 1024, PATIENCE_SECONDS = 2 };
enum outcome { RUN_DIRECTLY, RUN_AND_STAY, TRY_THE_NEXT };
enum { READY = 1, WANTS_INPUT, FINISHED };
struct note { i64 kind, value; };
/* Text for descriptor 1 or 2, or for 0, a file: its temporary name and its own come first. */
struct record { i64 descriptor, mode, names_size, size; };
struct address { unsigned short family; char abstract, name[107]; };
/* The caller's descriptors are followed by these. */
enum { DIRECTORY, SPOOL, INPUT, LIFELINE, PROOF, EXTRAS };
static struct { struct cmsghdr header; int descriptors[CLAIM + EXTRAS]; } parcel;
static int open_count;

/* Copies up to `size` bytes. Returns how many were lacking, or -1 after an error. */
static i64 pour(long from, long to, i64 size)
{
    static char buffer[1 << 16];
    while (size > 0) {
        long got = kernel(read, from, buffer, size < sizeof buffer ? size : sizeof buffer);
        if (got <= 0 || !write_all(to, buffer, got))
            return got ? -1 : size;
        size -= got;
    }
    return 0;
}

/* Whether the standard descriptors are open, and none is in the way of a worker's. */
static int list_descriptors(void)
{
    i64 entries[1024];
    long folder = kernel(openat, AT_FDCWD, "/proc/self/fd", O_CLOEXEC);
    long size = kernel(getdents64, folder, entries, sizeof entries);
    kernel(close, folder);
    for (long at = 0; at < size;) {
        struct dirent64 *entry = (struct dirent64 *)((char *)entries + at);
        long number = 0;
        at += entry->size;
        if (*entry->name == '.')
            continue;
        for (char *digit = entry->name; *digit; digit++)
            number = 10 * number + *digit - '0';
        if ((number >= CLAIM && number <= LAST_OWN) || open_count == CLAIM - 16)
            return 0;
        if (number != folder)
            parcel.descriptors[open_count++] = number;
    }
    return open_count >= 3 && parcel.descriptors[2] == 2;
}

/* As driver/files.py does it. Signals wait, so that no temporary file is left. */
static int replace_file(long spool, struct record *record)
{
    char temporary[3 * PATH_MAX];
    if (record->names_size > sizeof temporary)
        return 0;
    kernel(read, spool, temporary, record->names_size);
    i64 all = -1, previous;
    kernel(rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof all);
    long file = kernel(openat, AT_FDCWD, temporary, O_WRONLY | O_CREAT | O_EXCL, record->mode);
    int is_written = file >= 0 && pour(spool, file, record->size) == 0;
    is_written = kernel(close, file) == 0 && is_written;
    char *path = temporary + length(temporary) + 1;
    is_written = is_written && kernel(renameat2, AT_FDCWD, temporary, AT_FDCWD, path) == 0;
    if (file >= 0 && !is_written)
        kernel(unlinkat, AT_FDCWD, temporary);
    kernel(rt_sigprocmask, SIG_SETMASK, &previous, 0, sizeof all);
    return is_written;
}

/* Files come before text. After a failure, a direct run gives the reason, if it can be had. */
static int deliver(long spool)
{
    struct record record;
    for (int done = 0; kernel(read, spool, &record, sizeof record) == sizeof record; done++) {
        if (record.descriptor == 0) {
            if (!replace_file(spool, &record))
                return 0;
            continue;
        }
        long start = kernel(lseek, spool, 0, SEEK_CUR);
        if (pour(spool, record.descriptor, record.size) != 0 && record.descriptor == 1) {
            if (!done)
                return 0;
            fail(1, "cannot write to ", "standard output");
        }
        kernel(lseek, spool, start + record.size, SEEK_SET);
    }
    return 1;
}

/* From here on standard input is a copy, which a direct run can read again. */
static int keep_input(long input, i64 most)
{
    if (pour(0, input, most) < 0) {
        if (kernel(lseek, input, 0, SEEK_CUR) == 0)
            return 0;
        fail(1, "cannot read ", "standard input");
    }
    return kernel(dup3, input, 0, 0) == 0 && kernel(lseek, 0, 0, SEEK_SET) == 0;
}

static int send(long line, void *data, long size, long descriptors)
{
    struct iovec part = {data, size};
    static struct msghdr message;
    message.parts = &part, message.count = 1, message.control = &parcel;
    message.control_size = descriptors ? sizeof parcel.header + descriptors * sizeof(int) : 0;
    parcel.header.size = message.control_size;
    parcel.header.level = SOL_SOCKET, parcel.header.type = SCM_RIGHTS;
    return kernel(sendmsg, line, &message, MSG_NOSIGNAL) == size;
}

/* Waits for the worker to speak, and checks it. Returns a file that proves that we may inspect it,
 * which Landlock forbids from a narrower domain: /proc shows no other sign of one. */
static long meet(long line, const struct facts *rights)
{
    static struct facts its_rights;
    static struct msghdr message;
    struct { struct cmsghdr header; int process, user, group; } sender;
    struct note note;
    struct iovec part = {&note, sizeof note};
    message.parts = &part, message.count = 1;
    message.control = &sender, message.control_size = sizeof sender.header + 3 * sizeof(int);
    if (!await(line, POLLIN, PATIENCE_SECONDS) || kernel(recvmsg, line, &message) != sizeof note)
        return -1;
    if (!message.control_size || note.kind != READY)
        return -1;
    char path[32];
    copy_number(copy(path, "/proc/"), sender.process);
    long process = kernel(openat, AT_FDCWD, path, O_PATH | O_CLOEXEC), proof = -1;
    if (describe(&its_rights, process) && are_same(rights, &its_rights))
        proof = kernel(openat, process, "auxv", O_CLOEXEC);
    kernel(close, process);
    return proof;
}

/* Returns only if the command has still to be run. `words` begin with the script and its name. */
static void hand_over(long line, long proof, char **words, char **environment)
{
    int *extras = parcel.descriptors + open_count, lifeline[2];
    if (kernel(pipe2, lifeline, O_CLOEXEC) < 0)
        return;
    extras[DIRECTORY] = kernel(openat, AT_FDCWD, ".", O_PATH | O_CLOEXEC);
    extras[SPOOL] = kernel(memfd_create, "spool", MFD_CLOEXEC);
    extras[INPUT] = kernel(memfd_create, "input", MFD_CLOEXEC);
    extras[LIFELINE] = lifeline[0], extras[PROOF] = proof;

    /* The request: how many words there are and the descriptors' numbers, then the strings. */
    int request[1 + CLAIM];
    long size = 0;
    for (*request = 0; words[*request]; ++*request)
        size += length(words[*request]) + 1;
    for (char **each = environment; *each; each++)
        size += length(*each) + 1;
    for (int index = 0; index < open_count; index++)
        request[1 + index] = parcel.descriptors[index];
    i64 limits[2];
    kernel(prlimit64, 0, RLIMIT_FSIZE, 0, limits);
    if (size > 1 << 18 || (*limits != -1 && *limits < size))
        return;
    char strings[size], *end = strings;
    for (char **each = words; *each; each++)
        end = copy(end, *each) + 1;
    for (char **each = environment; *each; each++)
        end = copy(end, *each) + 1;
    if (!write_all(extras[SPOOL], strings, size))
        return;
    if (!send(line, request, (1 + open_count) * sizeof(int), open_count + EXTRAS))
        return;

    struct note note;
    while (await(line, POLLIN, 0) && kernel(read, line, &note, sizeof note) == sizeof note) {
        if (note.kind == FINISHED && deliver(extras[SPOOL]))
            leave(note.value);
        if (note.kind != WANTS_INPUT || !keep_input(extras[INPUT], note.value))
            break;
        send(line, "", 1, 0);
    }
    kernel(close, lifeline[1]);
    if (kernel(lseek, extras[INPUT], 0, SEEK_CUR) > 0)
        kernel(lseek, extras[INPUT], 0, SEEK_SET);
}

static enum outcome try_place(const char *name, struct facts *rights, char **words,
                              char **environment)
{
    struct address address;
    address.family = AF_UNIX, address.abstract = 0;
    long size = copy(address.name, name) - (char *)&address, is_on = 1;
    copy((char *)&address + size, "+");
    long line = kernel(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | O_CLOEXEC, 0);
    long fault = kernel(bind, line, &address, size + 1);
    if (fault) {
        kernel(close, line);
        return fault == -EADDRINUSE ? TRY_THE_NEXT : RUN_DIRECTLY;
    }
    kernel(setsockopt, line, SOL_SOCKET, SO_PASSCRED, &is_on, sizeof(int));
    if (kernel(connect, line, &address, size) == 0) {
        long proof = meet(line, rights);
        if (proof < 0) {
            kernel(close, line);
            return TRY_THE_NEXT;
        }
        hand_over(line, proof, words, environment);
        return RUN_DIRECTLY;
    }
    long listener = kernel(socket, AF_UNIX, SOCK_SEQPACKET | O_CLOEXEC, 0);
    if (kernel(bind, listener, &address, size) == -EADDRINUSE) { /* by one that does not answer */
        kernel(close, line), kernel(close, listener);
        return TRY_THE_NEXT;
    }
    if (kernel(listen, listener, 4) < 0 || kernel(dup3, listener, LISTENER, 0) < 0)
        return RUN_DIRECTLY;
    kernel(dup3, line, CLAIM, 0);
    return RUN_AND_STAY;
}

static enum outcome run_warm(char **words, char **environment)
{
    static struct facts rights;
    char name[64], *place = name_pool(name, &rights, *words, environment);
    enum outcome outcome = place && list_descriptors() ? TRY_THE_NEXT : RUN_DIRECTLY;
    for (int index = 0; index < PLACES && outcome == TRY_THE_NEXT; index++) {
        copy_number(place, index);
        outcome = try_place(name, &rights, words, environment);
    }
    return outcome;
}
