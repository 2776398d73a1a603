"""OpenMP. Each construct is rewritten as tokens of GNU C that call the system's libgomp."""
