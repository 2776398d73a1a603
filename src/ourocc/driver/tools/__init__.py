"""The commands that stand in for those of binutils, and for gcov."""
