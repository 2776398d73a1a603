"""The linker, one for all targets. main.py reads as the list of its passes."""
