# One long run, scored as it goes, beside the scale's own length.
title: 'What the laptop scale misses'
scales: [laptop]
datasets: [birds]
rows:
  - {label: Lorentz K-Means, method: gcd-lorentz, predictor: manifold}
  - {label: Euclidean K-Means, method: gcd-lorentz, predictor: backbone}
variants:
  - {label: 20 epochs}
  - {label: 80 epochs, set: {epochs: 80, score_every: 10}}
