"""From optimised IR to machine instructions. It knows no target by name."""
