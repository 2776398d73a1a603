"""The ELF object file format."""
