"""A project's own rule as a warning: take no lock and no memory inside a loop.

ourocc -fplugin=examples/check_loops.py -c prog.c
"""

import ourocc

COSTLY = ("calloc", "malloc", "pthread_mutex_lock", "realloc")


@ourocc.function_pass(at="lowered")
def check_loops(function):
    for call in function.calls(*COSTLY):
        loop = call.block.loop
        if loop is not None:
            call.warn(f"'{call.callee}' in a loop of depth {loop.depth}, in '{function.name}'")
