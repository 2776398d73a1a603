"""Compile time, memory, run time and code size, beside other compilers."""
