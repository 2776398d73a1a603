"""The assembler. It knows no target by name."""
