"""RISC-V: RV64GC with the bit-manipulation extensions, and its calling conventions."""
