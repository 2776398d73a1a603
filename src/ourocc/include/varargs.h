#error "<varargs.h> is obsolete: use <stdarg.h>"
