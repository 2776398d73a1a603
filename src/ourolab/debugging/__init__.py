"""Judges debugging information by what gdb shows of real programs."""
