"""Reading, listing and editing finished ELF files: the work of nm, size, strip and objcopy."""
