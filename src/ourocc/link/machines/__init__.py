"""The targets, one a file. This stays empty: compiled, it could not import its own modules."""
