"""What every stage shares: positions, diagnostics, data layouts, settings, exact floats."""
