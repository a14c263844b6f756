title: 'AdamW at learning rates that suit it'
scales: [laptop]
datasets: [birds]
seeds: [0, 1, 2]
rows:
  - {label: Lorentz K-Means, method: gcd-lorentz, predictor: manifold}
  - {label: Euclidean K-Means, method: gcd-lorentz, predictor: backbone}
variants:
  - {label: 'SGD, 0.1'}
  - {label: 'AdamW, 0.1', set: {optimizer: adamw}}
  - {label: 'AdamW, 0.001', set: {optimizer: adamw, lr: 0.001}}
  - {label: 'AdamW, 0.0001', set: {optimizer: adamw, lr: 0.0001}}
