# The thesis starts the learned curvature at 0.1, and freezes the other at 0.05.
title: 'Table 5.7: learned curvature'
protocol: test
datasets: [cub, cars, aircraft]
seeds: [0, 1, 2]
rows:
  - {label: Lorentz K-Means, method: gcd-lorentz, predictor: manifold}
  - {label: Euclidean K-Means, method: gcd-lorentz, predictor: backbone}
variants:
  - {label: Frozen}
  - {label: Learned, set: {learn_curvature: true, curvature: 0.1}}
