# The thesis's own backbone, pixels and epochs, on cached views.
title: "The thesis's size"
scales: [paper-cached]
datasets: [birds]
rows:
  - {label: Ours, method: discovery}
  - {label: 'Lorentz GCD, Lorentz K-Means', method: gcd-lorentz, predictor: manifold}
  - {label: 'Lorentz GCD, Euclidean K-Means', method: gcd-lorentz, predictor: backbone}
  - {label: Euclidean GCD, method: gcd-euclidean, predictor: backbone}
  - {label: Untrained, method: gcd-euclidean, predictor: untrained}
