"""Profiles: counting what a program does, and reading the counts back into its IR.

Both happen to a module just as it was lowered, so no option of the optimiser changes what is
counted. docs/profiles.md has the format of the files.
"""
