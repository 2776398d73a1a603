"""Rewrites the IR into the operations that a target can select."""
