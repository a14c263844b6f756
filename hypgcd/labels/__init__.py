"""Labels from any tool's file, from folders or from keywords, joined to the images."""
