"""Finding the files of a project that a compiler gets wrong."""
