"""An optimising, GCC-compatible C toolchain."""
