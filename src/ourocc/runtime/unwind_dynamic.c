/* The unwinder for a dynamic program that does not link to libgcc_s.so.1. glibc still loads that
 * library for pthread_exit and cancellation, and it then calls our personality routine with a
 * context of its own. From there on, it must do the work. */

__attribute__((weak, visibility("default"))) void *dlopen(const char *, int);
__attribute__((weak, visibility("default"))) void *dlsym(void *, const char *);

static void *host;

static void *of_host(const char *name)
{
    enum { RTLD_LAZY = 1, RTLD_NOLOAD = 4 };
    void *library = __atomic_load_n(&host, __ATOMIC_ACQUIRE);
    if (!library && !(dlopen && (library = dlopen("libgcc_s.so.1", RTLD_LAZY | RTLD_NOLOAD))))
        __builtin_trap();
    __atomic_store_n(&host, library, __ATOMIC_RELEASE);
    return dlsym(library, name);
}

#define HAS_MET_HOST __atomic_load_n(&host, __ATOMIC_ACQUIRE)
#define DEFER_IF(condition, name, ...)                                                          \
    if (condition)                                                                              \
    return ((__typeof__(&name))of_host(#name))(__VA_ARGS__)

#include "unwind.c"
