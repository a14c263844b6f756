"""Studies, sweeps, their workers, and tables of results."""
