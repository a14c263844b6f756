"""Collections of images, splits and benchmarks."""
