"""Collections of images, splits, benchmarks and files of labels."""
