"""Warm builds: a command's process stays, and runs later commands for their launchers.

`client.h` is the launcher's half, and says how the two talk. These modules are not compiled.
"""
