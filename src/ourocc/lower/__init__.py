"""The typed tree to IR. Only what the unit can reach is lowered."""
