# The main rows of the thesis's Table 5.1, with a cache and a K-Means that suit a small machine.
# `score_every` records the curves and steers nothing.
title: "Vanilla GCD on four cached views of Stanford Cars, with the images cropped to the car"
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
