"""AArch64: the A64 instruction set with NEON, and its procedure call standard."""
