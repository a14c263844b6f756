# The whole benchmark with the thesis's backbone, cheapest rows first. The trained rows follow the
# published recipes, but on two cached views and with the schedules scaled to 30 epochs.
title: 'CIFAR-100 with DINOv2 ViT-B/14'
scales: [paper-cached]
datasets: [cifar100]
seeds: [0, 1, 2]
set: {cache_storage: int8, kmeans_starts: 10}
rows:
  - {label: K-Means, method: gcd-euclidean, predictor: plain, set: {epochs: 0, projector: none}}
  - label: Semi-supervised K-Means
    method: gcd-euclidean
    predictor: backbone
    set: {epochs: 0, projector: none}
  - {label: 'Ours, untrained', method: discovery, set: {fine_tune: false, mean_views: 1}}
  - label: Ours, untrained, K estimated
    method: discovery
    set: {fine_tune: false, mean_views: 1, n_clusters: auto}
  - label: Lorentz, Lorentz K-Means
    method: gcd-lorentz
    predictor: manifold
    set: &trained {epochs: 30, score_every: 5}
  - {label: 'Lorentz, Euclidean K-Means', method: gcd-lorentz, predictor: backbone, set: *trained}
  - {label: 'Poincaré, Poincaré K-Means', method: gcd-poincare, predictor: manifold, set: *trained}
  - {label: 'Poincaré, Euclidean K-Means', method: gcd-poincare, predictor: backbone, set: *trained}
  - label: Euclidean (65,536-d head), Euclidean K-Means
    method: gcd-euclidean
    predictor: backbone
    set: {<<: *trained, embedding_dim: 65536}
  - label: Euclidean with Lorentz's gradient rule, Euclidean K-Means
    method: gcd-euclidean
    predictor: backbone
    set: {<<: *trained, gradient_rule: rescale}
  - {label: SimGCD, method: simgcd-euclidean, set: *trained}
  - {label: SimGCD with MTMC, method: [simgcd-euclidean, mtmc], set: *trained}
  - {label: 'Ours, fine-tuned', method: discovery, set: {fine_tune: true}}
