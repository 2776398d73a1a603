"""Debugging information: DWARF 5 lines, scopes and locations, noted as code is emitted."""
