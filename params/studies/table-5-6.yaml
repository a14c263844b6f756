# The 256-d bottleneck stays, so the wider embeddings still span 256 dimensions.
title: 'Table 5.6: the embedding dimension'
protocol: test
datasets: [cub, cars, aircraft]
seeds: [0, 1, 2]
rows:
  - {label: Lorentz K-Means, method: gcd-lorentz, predictor: manifold}
  - {label: Euclidean K-Means, method: gcd-lorentz, predictor: backbone}
variants:
  - {label: '128-d', set: {embedding_dim: 128}}
  - {label: '256-d', set: {embedding_dim: 256}}
  - {label: '768-d', set: {embedding_dim: 768}}
  - {label: '65,536-d', set: {embedding_dim: 65536}}
