"""Building Linux with a toolchain, and booting it."""
