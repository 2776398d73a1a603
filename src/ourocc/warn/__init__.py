"""The front end's warnings and suggestions."""
