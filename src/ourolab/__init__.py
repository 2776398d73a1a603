"""The compiler's laboratory: test suites against GCC, benchmarks, reduction and bisection."""
