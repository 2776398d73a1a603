/* The handle under which atexit registers a module's functions, so that dlclose runs them. */

void *__dso_handle = &__dso_handle;

extern void __cxa_finalize(void *) __attribute__((weak, visibility("default")));

__attribute__((destructor)) static void finalize(void)
{
    if (__cxa_finalize)
        __cxa_finalize(__dso_handle);
}
