"""The command: options, system discovery and jobs."""
