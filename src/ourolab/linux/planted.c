/* A module with a fault of each kind that a sanitised kernel must report. */
#include <linux/module.h>
#include <linux/slab.h>

static volatile int length = 10;
static char global[10];

static noinline char read_past(const volatile char *array) { return array[length]; }

static int __init plant(void) {
    char local[10] = "", *allocated = kzalloc(10, GFP_KERNEL);
    if (!allocated)
        return -ENOMEM;
    read_past(allocated);
    read_past(local);
    read_past(global);
    kfree(allocated);
    length = 0;
    read_past(allocated);
    length = 40;
    length = 1 << length;
    return 0;
}

module_init(plant);
MODULE_DESCRIPTION("Faults for the sanitisers to find");
MODULE_LICENSE("Dual MIT/GPL");
