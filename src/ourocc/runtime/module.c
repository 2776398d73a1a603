/* The handle under which atexit registers a module's functions, so that dlclose runs them. */

void *__dso_handle = &__dso_handle;

extern void __cxa_finalize(void *) __attribute__((weak, visibility("default")));

static void finalize(void)
{
    if (__cxa_finalize)
        __cxa_finalize(__dso_handle);
}

/* It runs after every destructor that has no priority, and before all that have one. */
__attribute__((section(".fini_array.65535"), used)) static void (*entry)(void) = finalize;
