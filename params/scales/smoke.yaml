# A few seconds of training, to see that everything runs.
scale: smoke
backbone: facebook/dinov2-small
image_size: 28
views: 2
trained_blocks: 1
max_images: 1800
epochs: 3
kmeans_starts: 3
