"""The commands that stand in for as, ld, ar, ranlib and gcov."""
