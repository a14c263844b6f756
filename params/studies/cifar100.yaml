# The benchmark with the thesis's backbone. The published recipes read two cached views of each
# image. Two of them run on the whole set, and all of them on a subset.
title: 'CIFAR-100 with DINOv2 ViT-B/14'
scales: [paper-cached]
datasets: [cifar100]
seeds: [0, 1, 2]
set: {cache_storage: int8, kmeans_starts: 10}
rows:
  - {label: K-Means, method: gcd-euclidean, predictor: plain, set: &frozen {epochs: 0, projector: none}}
  - {label: Semi-supervised K-Means, method: gcd-euclidean, predictor: backbone, set: *frozen}
  - {label: 'Semi-supervised K-Means, unit length', method: gcd-euclidean, predictor: manifold, set: *frozen}
  - label: Ours, untrained
    method: discovery
    set: &ours {max_samples: 50000, <<: &untrained {fine_tune: false, views: 1, mean_views: 1}}
  - {label: 'Ours, untrained, K estimated', method: discovery, set: {<<: *ours, n_clusters: auto}}
  - {label: 'Ours, untrained, equal sizes', method: discovery, set: {<<: *ours, size_balance: 30}}
  - label: Ours, fine-tuned, equal sizes
    method: discovery
    set: &tuned {<<: *ours, size_balance: 30, fine_tune: true, tune_epochs: 3, tune_lr: 1.0e-4, entropy_weight: 4}
  - {label: 'Ours, fine-tuned on two views, equal sizes', method: discovery, set: {<<: *tuned, views: 2}}

  - label: 'Recipe: Lorentz, Lorentz K-Means'
    method: gcd-lorentz
    predictor: manifold
    set: &short {epochs: 20, score_every: 4}
  - {label: 'Recipe: Lorentz, Euclidean K-Means', method: gcd-lorentz, predictor: backbone, set: *short}
  - {label: 'Recipe: SimGCD', method: simgcd-euclidean, set: *short}

  - label: 'One view: Lorentz, Lorentz K-Means'
    method: gcd-lorentz
    predictor: manifold
    set: &one {views: 1, epochs: 10, score_every: 2}
  - {label: 'One view: Lorentz, Euclidean K-Means', method: gcd-lorentz, predictor: backbone, set: *one}

  - label: 'Subset: Euclidean (65,536-d head), Euclidean K-Means'
    method: gcd-euclidean
    predictor: backbone
    set: {embedding_dim: 65536, <<: &subset {max_images: 5000, epochs: 30, score_every: 3}}
  - {label: 'Subset: Poincaré, Poincaré K-Means', method: gcd-poincare, predictor: manifold, set: *subset}
  - {label: 'Subset: Poincaré, Euclidean K-Means', method: gcd-poincare, predictor: backbone, set: *subset}
  - {label: 'Subset: Lorentz, Lorentz K-Means', method: gcd-lorentz, predictor: manifold, set: *subset}
  - {label: 'Subset: Lorentz, Euclidean K-Means', method: gcd-lorentz, predictor: backbone, set: *subset}
  - label: 'Subset: Euclidean control, K-Means on its points'
    method: gcd-euclidean
    predictor: manifold
    set: &control {<<: *subset, gradient_rule: rescale}
  - {label: 'Subset: Euclidean control, Euclidean K-Means', method: gcd-euclidean, predictor: backbone, set: *control}
  - {label: 'Subset: SimGCD', method: simgcd-euclidean, set: *subset}
  - {label: 'Subset: SimGCD with MTMC', method: [simgcd-euclidean, mtmc], set: *subset}
  - {label: 'Subset: Lorentz on one view, Lorentz K-Means', method: gcd-lorentz, predictor: manifold, set: {<<: *subset, views: 1}}
  - {label: 'Subset: Untrained, semi-supervised K-Means', method: gcd-lorentz, predictor: untrained, set: *subset}
  - {label: 'Subset: Ours, untrained', method: discovery, set: {<<: *untrained, max_images: 5000}}
  - {label: 'Subset: Ours, fine-tuned', method: discovery, set: {max_images: 5000, fine_tune: true, mean_views: 1}}

  - label: 'Sampled: Lorentz, Lorentz K-Means'
    method: gcd-lorentz
    predictor: manifold
    set: &sampled {<<: *subset, sampled_tokens: 16}
  - {label: 'Sampled: Lorentz, Euclidean K-Means', method: gcd-lorentz, predictor: backbone, set: *sampled}
  - {label: 'Sampled: SimGCD', method: simgcd-euclidean, set: *sampled}
