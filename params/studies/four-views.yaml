# The main rows of the thesis's tables, with a cache and a K-Means that suit a small machine.
# `score_every` records the curves and steers nothing.
title: "The thesis's recipes on four cached views of Stanford Cars, with the images cropped to the car"
scales: [paper-cached]
datasets: [cars-cropped]
seeds: [0]
set: {views: 4, kmeans_starts: 10, score_every: 10}
rows:
  - {label: 'Euclidean, Euclidean K-Means', method: gcd-euclidean, predictor: backbone}
  - {label: 'Lorentz, Lorentz K-Means', method: gcd-lorentz, predictor: manifold}
  - {label: 'Lorentz, Euclidean K-Means', method: gcd-lorentz, predictor: backbone}
  - {label: 'Poincaré, Poincaré K-Means', method: gcd-poincare, predictor: manifold}
  - {label: 'Poincaré, Euclidean K-Means', method: gcd-poincare, predictor: backbone}
  - {label: 'Euclidean control, K-Means on its points', method: gcd-euclidean, predictor: manifold, set: {gradient_rule: divide}}
  - {label: 'Euclidean control, Euclidean K-Means', method: gcd-euclidean, predictor: backbone, set: {gradient_rule: divide}}
  - {label: 'Untrained, Euclidean K-Means', method: gcd-lorentz, predictor: untrained}

  - {label: 'Euclidean, Euclidean layer', method: simgcd-euclidean}
  - {label: 'Poincaré, Poincaré layer', method: simgcd-poincare}
  - {label: 'Poincaré, Poincaré++ layer', method: simgcd-poincare-pp}
  - {label: 'Lorentz, Lorentz layer', method: simgcd-lorentz}

  - &points {label: 'Angle only: Lorentz K-Means', method: gcd-lorentz, predictor: manifold, set: {angle_weight: 1.0}}
  - &features {<<: *points, label: 'Angle only: Euclidean K-Means', predictor: backbone}
  - {<<: *points, label: 'Learned: Lorentz K-Means', set: {learn_curvature: true, curvature: 0.1}}
  - {<<: *features, label: 'Learned: Euclidean K-Means', set: {learn_curvature: true, curvature: 0.1}}
  - {<<: *points, label: 'Not clipped: Lorentz K-Means', set: {clip_radius: null}}
  - {<<: *features, label: 'Not clipped: Euclidean K-Means', set: {clip_radius: null}}
  - {<<: *points, label: 'AdamW: Lorentz K-Means', set: {optimizer: adamw}}
  - {<<: *features, label: 'AdamW: Euclidean K-Means', set: {optimizer: adamw}}
