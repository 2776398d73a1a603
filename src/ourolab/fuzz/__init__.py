"""`ourolab fuzz`: seeded programs with no undefined behaviour, built by us and by GCC."""
