/* The first process of a small kernel. It checks the kernel and turns the machine off. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

static bool proc_describes_the_kernel(void) {
    char banner[512];
    FILE *file = mount("proc", "/proc", "proc", 0, NULL) ? NULL : fopen("/proc/version", "r");
    if (!file || !fgets(banner, sizeof banner, file))
        return false;
    fputs(banner, stdout);
    return strncmp(banner, "Linux version 6.12", 18) == 0;
}

static bool runs_on(int processor) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(processor, &set);
    return sched_setaffinity(0, sizeof set, &set) == 0 && sched_getcpu() == processor;
}

static bool both_processors_run(void) { return runs_on(1) && runs_on(0); }

/* Children on either processor write to memory that they share until then, and to a pipe. */
static bool children_have_their_own_memory(void) {
    enum { CHILDREN = 20 };
    static volatile unsigned char memory[1 << 16] = {1};
    int channel[2], status, sent = 0, returned = 0;
    if (pipe(channel))
        return false;
    for (unsigned char number = 1; number <= CHILDREN; number++) {
        if (fork() == 0) {
            for (size_t i = 0; i < sizeof memory; i += 512)
                memory[i] += number;
            _exit(runs_on(number % 2) && write(channel[1], &number, 1) == 1 ? memory[512] : 0);
        }
    }
    close(channel[1]);
    for (unsigned char number; read(channel[0], &number, 1) == 1;)
        sent += number;
    while (wait(&status) > 0)
        returned += WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    return sent == CHILDREN * (CHILDREN + 1) / 2 && returned == sent && memory[0] == 1;
}

static sigjmp_buf after_fault;
static void *volatile fault_address;

static void on_fault(int signal, siginfo_t *details, void *context) {
    fault_address = details->si_addr;
    siglongjmp(after_fault, 1);
}

/* A bad address is a signal in a program, and an error through the kernel's exception table. */
static bool faults_are_caught(void) {
    char *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    if (page == MAP_FAILED || sigaction(SIGSEGV, &action, NULL))
        return false;
    if (!sigsetjmp(after_fault, 1))
        *(volatile char *)(page + 8) = 1;
    return fault_address == page + 8 && read(open("/proc/version", O_RDONLY), page, 1) == -1;
}

/* The C library reads the clock through the vDSO, a shared library within the kernel. */
static bool time_passes(void) {
    struct timespec start, end;
    if (clock_gettime(CLOCK_MONOTONIC, &start) || poll(NULL, 0, 20) ||
        clock_gettime(CLOCK_MONOTONIC, &end))
        return false;
    long milliseconds = (end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1000000;
    return milliseconds >= 19 && milliseconds < 60000;
}

static bool loads(const char *module) {
    return syscall(SYS_finit_module, open(module, O_RDONLY), "", 0) == 0;
}

/* The second refuses to load unless every jump label in the two has been patched rightly. */
static bool modules_load(void) {
    return loads("/test_static_key_base.ko") && loads("/test_static_keys.ko");
}

static bool planted_faults_load(void) { return access("/planted.ko", F_OK) || loads("/planted.ko"); }

#define CHECK(test) (errno = 0, test() || (printf("ourolab: not true: %s (%m)\n", #test), false))

int main(void) {
    setvbuf(stdout, NULL, _IONBF, 0);
    if (CHECK(proc_describes_the_kernel) && CHECK(both_processors_run) &&
        CHECK(children_have_their_own_memory) && CHECK(faults_are_caught) &&
        CHECK(time_passes) && CHECK(modules_load) && CHECK(planted_faults_load))
        puts("ourolab: every check passed");
    tcdrain(STDOUT_FILENO);
    return reboot(RB_POWER_OFF);
}
