"""Discovery on a folder of photos, its report, and sweeps."""
