# The benchmark with the thesis's backbone. Two views of its 60,000 images already take 23 GB.
title: 'CIFAR-100 with DINOv2 ViT-B/14'
scales: [paper-cached]
datasets: [cifar100]
seeds: [0, 1, 2]
set: {views: 2, kmeans_starts: 10}
rows:
  - {label: K-Means, method: gcd-euclidean, predictor: plain, set: &frozen {epochs: 0, projector: none}}
  - {label: Semi-supervised K-Means, method: gcd-euclidean, predictor: backbone, set: *frozen}
  - {label: 'Semi-supervised K-Means, unit length', method: gcd-euclidean, predictor: manifold, set: *frozen}
  - label: Ours, untrained
    method: discovery
    set: &ours {max_samples: 50000, fine_tune: false, views: 1, mean_views: 1}
  - {label: 'Ours, untrained, K estimated', method: discovery, set: {<<: *ours, n_clusters: auto}}
  - {label: 'Ours, untrained, equal sizes', method: discovery, set: {<<: *ours, size_balance: 30}}
  - {label: 'SimGCD, 20 epochs', method: simgcd-euclidean, set: {epochs: 20, score_every: 4}}
