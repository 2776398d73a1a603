"""The commands that stand in for binutils: as, ld, ar and ranlib."""
