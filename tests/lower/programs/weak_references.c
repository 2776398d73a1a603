static int direct __attribute__((weakref("absent")));
static int indirect __attribute__((weakref("direct")));
int present = 5;
static int resolved __attribute__((weakref("present")));
extern int missing(void);
#pragma weak missing

int main(void) { return &indirect || &direct || missing || resolved != 5; }
