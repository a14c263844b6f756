# The runs on two views of the study `views`, with a fresh sample of the tokens at each step.
title: 'Sampled tokens and the length of training'
scales: [laptop]
datasets: [cifar100]
set: {max_images: 10000, cache_storage: int8, sampled_tokens: 16}
rows:
  - {label: 'Lorentz, Lorentz K-Means', method: gcd-lorentz, predictor: manifold}
  - {label: 'Lorentz, Euclidean K-Means', method: gcd-lorentz, predictor: backbone}
  - {label: SimGCD, method: simgcd-euclidean}
variants:
  - {label: 20 epochs, set: {epochs: 20, score_every: 4}}
  - {label: 100 epochs, set: {epochs: 100, score_every: 20}}
