"""Outside test suites, with GCC as the oracle."""
