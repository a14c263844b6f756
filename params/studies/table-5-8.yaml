# As in the thesis's code, AdamW keeps SGD's learning rate of 0.1.
title: 'Table 5.8: the optimiser'
protocol: test
datasets: [cub, cars, aircraft]
seeds: [0, 1, 2]
rows:
  - {label: Lorentz K-Means, method: gcd-lorentz, predictor: manifold}
  - {label: Euclidean K-Means, method: gcd-lorentz, predictor: backbone}
variants:
  - {label: SGD}
  - {label: AdamW, set: {optimizer: adamw}}
