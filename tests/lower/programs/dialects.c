// -fplan9-extensions -fsso-struct=big-endian -fsingle-precision-constant -mms-bitfields -fexec-charset=ISO-8859-2 -fno-inline-atomics
#include <float.h>
#include <string.h>
#define CHECK(condition) if (!(condition)) return __LINE__

typedef struct { char letter; } Inner;
struct outer { char first; union { Inner; }; };
static int letter_of(Inner *inner) { return inner->letter; }

struct bits { char a : 1; int b : 1; };
struct __attribute__((gcc_struct)) tight { char a : 1; int b : 1; };
struct word { short value; } word = {0x0102};

int main(void) {
    struct outer o = {1, 2};
    CHECK(letter_of(&o) == 2 && o.Inner.letter == 2);
    CHECK(sizeof(struct bits) == 8 && sizeof(struct tight) == 4);
    CHECK(memcmp(&word, "\1\2", 2) == 0);
    CHECK(sizeof 1.0 == sizeof(float) && DBL_MAX > FLT_MAX && DBL_MIN > 0);
    CHECK(strcmp("č\u00e1", "\xe8\xe1") == 0 && strcmp(u8"č", "\xc4\x8d") == 0 && L'č' == 0x10d);
    _Atomic short counter = 5;
    short seen = 7;
    counter += 2;
    CHECK(__atomic_compare_exchange_n(&counter, &seen, 6, 0, 5, 5) && counter == 6);
    CHECK(__atomic_nand_fetch(&seen, 3, 0) == ~3 && !__atomic_always_lock_free(2, 0));
    return 0;
}
