"""Tokens to a typed tree: grammar and typing in one pass, constants and initialisers."""
