# The longest Lorentz run of the study `views`, with four times its steps.
title: 'Lorentz GCD on a long schedule'
scales: [laptop]
datasets: [cifar100]
set: {max_images: 10000, cache_storage: int8, views: 8, epochs: 400, score_every: 40}
rows:
  - {label: 'Lorentz, Lorentz K-Means', method: gcd-lorentz, predictor: manifold}
  - {label: 'Lorentz, Euclidean K-Means', method: gcd-lorentz, predictor: backbone}
