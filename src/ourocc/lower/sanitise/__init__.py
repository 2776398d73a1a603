"""The checks for undefined behaviour, and the marks of lifetimes that ASan needs."""
