# The published recipe on cached views. Fewer than eight hold back a long run.
# With ViT-B/14 the cache takes 1.6 GB for each 1,000 images.
scale: paper-cached
views: 8
cache_storage: int8
