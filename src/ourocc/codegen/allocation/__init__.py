"""Register allocation, by priority, with live-range splitting and eviction.

    ranges.py      where each virtual register is live
    coalescing.py  ranges that copies join become one
    assignment.py  each range, most valuable first, takes a register that is free throughout,
    splitting.py   or else registers where it gains most, and the stack elsewhere
    rewriting.py   operands get their places, and moves join the parts of split ranges
    checker.py     proves the result right

Step i of a function reads at point 2i and writes at point 2i + 1. Each block begins with a
number that no step has, so that whatever is live on entry occupies some point.
"""
