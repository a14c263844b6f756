"""Discovery on a folder of photos, and its report."""
