"""The warnings that follow the flow of a function: docs/warnings.md lists them."""
