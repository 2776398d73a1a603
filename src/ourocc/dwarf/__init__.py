"""The DWARF debugging and unwinding formats."""
