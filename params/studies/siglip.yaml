# A backbone that was trained on captions, frozen, on one view of each image.
title: Our method on SigLIP 2
scales: [laptop]
datasets: [cars-cropped]
seeds: [0, 1, 2]
rows:
  - {label: 'Ours, K given', method: discovery}
  - {label: 'Ours, K estimated', method: discovery, set: {n_clusters: auto}}
  - {label: 'K-Means, K given', method: discovery, predictor: untrained}
  - {label: 'Ours, K given, central square', method: discovery, set: {image_fit: crop}}
  - {label: 'Ours, K estimated, central square', method: discovery, set: {image_fit: crop, n_clusters: auto}}
set:
  backbone: google/siglip2-base-patch16-224
  image_size: 224
  trained_blocks: 0
  views: 1
  mean_views: 1
  fine_tune: false
