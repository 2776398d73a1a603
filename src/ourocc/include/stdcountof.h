#ifndef countof
#define countof _Countof
#endif
