"""Real programs, built by their own build systems and held to their own tests."""
