# Minutes a run on two cores, once the views are cached.
scale: laptop
backbone: facebook/dinov2-small
image_size: 112
views: 2
trained_blocks: 1
epochs: 20
kmeans_starts: 10
