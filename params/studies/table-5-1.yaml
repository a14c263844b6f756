# The thesis's text gives its Euclidean row a 65,536-d head; its author's log shows that this table
# used the 256-d one. Both are here, and the untrained backbone is our control.
title: 'Table 5.1: Vanilla GCD on the fine-grained data sets'
protocol: test
datasets: [cub, cars, aircraft]
seeds: [0, 1, 2]
rows:
  - {label: 'Euclidean, Euclidean K-Means', method: gcd-euclidean, predictor: backbone}
  - label: Euclidean (65,536-d head), Euclidean K-Means
    method: gcd-euclidean
    predictor: backbone
    set: {embedding_dim: 65536}
  - {label: 'Poincaré, Poincaré K-Means', method: gcd-poincare, predictor: manifold}
  - {label: 'Poincaré, Euclidean K-Means', method: gcd-poincare, predictor: backbone}
  - {label: 'Lorentz, Lorentz K-Means', method: gcd-lorentz, predictor: manifold}
  - {label: 'Lorentz, Euclidean K-Means', method: gcd-lorentz, predictor: backbone}
  - {label: 'Untrained, Euclidean K-Means', method: gcd-lorentz, predictor: untrained}
