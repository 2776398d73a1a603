"""The passes that add checks or counts, as options ask. They come just before the ABI."""
