# What a fixed number of cached views costs SimGCD, on 10,000 of CIFAR-100's training images.
title: 'Cached views and the length of training'
scales: [laptop]
datasets: [cifar100]
set: {max_images: 10000, cache_storage: int8}
rows:
  - {label: two views, method: simgcd-euclidean}
  - {label: 'two views, 16 sampled tokens', method: simgcd-euclidean, set: {sampled_tokens: 16}}
  - {label: eight views, method: simgcd-euclidean, set: {views: 8}}
variants:
  - {label: 20 epochs, set: {epochs: 20, score_every: 4}}
  - {label: 100 epochs, set: {epochs: 100, score_every: 20}}
