"""The sanitisers that watch optimised code, and the removal of needless checks."""
