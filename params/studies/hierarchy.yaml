title: 'Do the embeddings find the hierarchy?'
scales: [laptop]
datasets: [birds, cars-small]
seeds: [0, 1, 2]
rows:
  - {label: Untrained, method: discovery, predictor: untrained, set: {fine_tune: false, mean_views: 1}}
  - {label: Euclidean, method: gcd-euclidean}
  - {label: Poincaré, method: gcd-poincare}
  - {label: Lorentz, method: gcd-lorentz}
  - {label: Lorentz with entailment, method: gcd-lorentz, set: {entailment_weight: 0.2}}
