"""Selection rules for x86, by kind of operation."""
