# Unit rows keep a tangent's norm below √d; the plain MLP has no such bound.
title: 'How low can the dimension go?'
scales: [laptop]
datasets: [birds]
seeds: [0, 1, 2]
rows:
  - {label: Lorentz K-Means, method: gcd-lorentz, predictor: manifold}
  - {label: Euclidean K-Means, method: gcd-lorentz, predictor: backbone}
variants:
  - {label: '2-d', set: {embedding_dim: 2}}
  - {label: '8-d', set: {embedding_dim: 8}}
  - {label: '32-d', set: {embedding_dim: 32}}
  - {label: '256-d'}
  - {label: '2-d, plain MLP', set: {embedding_dim: 2, projector: mlp}}
  - {label: '8-d, plain MLP', set: {embedding_dim: 8, projector: mlp}}
  - {label: '256-d, plain MLP', set: {projector: mlp}}
