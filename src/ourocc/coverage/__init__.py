"""Coverage: notes that tie a profile's counters to the source, and reports from the two."""
