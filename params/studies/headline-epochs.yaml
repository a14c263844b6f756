# Lorentz GCD at the thesis's size, beside a run of a tenth of its length.
title: 'Lorentz GCD at the full size, short and long'
scales: [paper-cached]
datasets: [birds]
rows:
  - {label: Lorentz K-Means, method: gcd-lorentz, predictor: manifold}
  - {label: Euclidean K-Means, method: gcd-lorentz, predictor: backbone}
variants:
  - {label: 20 epochs, set: {epochs: 20}}
  - {label: 200 epochs}
