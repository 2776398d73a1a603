"""The selection rules. A 32-bit integer is always kept sign-extended, as the ABI has it."""
