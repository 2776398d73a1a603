"""An optimising, GCC-compatible C toolchain."""

__version__ = "0.1.0"
