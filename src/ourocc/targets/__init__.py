"""The targets. Preprocessing needs only a Platform; the rest is imported when asked for."""
