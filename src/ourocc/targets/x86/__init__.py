"""x86, in its 64-, 32- and 16-bit modes."""
