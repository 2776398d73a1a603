"""Drives coding agents against a repository's failing tests, so that main only gets better."""


class SwarmError(Exception):
    """Something that the user must put right. The message says what."""
