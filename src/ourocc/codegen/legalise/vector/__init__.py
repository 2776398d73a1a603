"""Vector operations and types that the target lacks."""
