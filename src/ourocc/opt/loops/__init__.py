"""The passes that work on loops."""
