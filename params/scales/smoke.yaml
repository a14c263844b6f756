# A few seconds of training, to see that everything runs. The small head saves time, and the
# published learning rate would wreck the last block in so short a run on so few pixels.
scale: smoke
backbone: facebook/dinov2-small
image_size: 28
views: 2
trained_blocks: 1
max_images: 1800
epochs: 3
batch_size: 64
lr: 0.02
hidden_dim: 512
embedding_dim: 256
kmeans_starts: 3
