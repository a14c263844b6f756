# Every row reads the same four cached views, and trains the last block alone.
# The two rivals get 20 epochs, where ours takes 24 and its held-out run 3.
title: Our fine-tuning on Stanford Cars, with the images cropped to the car
scales: [paper-cached]
datasets: [cars-cropped]
seeds: [0, 1, 2]
rows:
  - {label: 'Ours, K given', method: discovery}
  - {label: 'Ours, K estimated', method: discovery, set: {n_clusters: auto}}
  - {label: 'Ours, frozen, K given', method: discovery, set: {fine_tune: false}}
  - {label: 'Ours, frozen, K given, equal sizes', method: discovery, set: {fine_tune: false, size_balance: 30}}
  - {label: 'K-Means, frozen, K given', method: discovery, predictor: untrained, set: {fine_tune: false}}
  - {label: 'SelEx, 20 epochs', method: selex, most_seeds: 1, set: {epochs: 20}}
  - {label: 'Hyp-SimGCD, 20 epochs', method: hyp-simgcd, most_seeds: 1, set: {epochs: 20}}
  - {label: 'Hyp-SimGCD, 20 epochs, lr 0.01', method: hyp-simgcd, most_seeds: 1, set: {epochs: 20, lr: 0.01}}
set:
  views: 4
  mean_views: 4
  trained_blocks: 1
  kmeans_starts: 10
