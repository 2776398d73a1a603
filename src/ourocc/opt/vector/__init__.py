"""The vectoriser."""
