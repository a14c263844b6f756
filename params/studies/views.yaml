# What a fixed number of cached views costs, on 2,500 of CIFAR-100's training images.
title: 'The number of cached views'
scales: [laptop]
datasets: [cifar100]
set: {max_images: 2500}
axes: {views: [2, 4, 16]}
rows:
  - {label: 'Lorentz GCD, Lorentz K-Means', method: gcd-lorentz, predictor: manifold}
  - {label: 'Lorentz GCD, Euclidean K-Means', method: gcd-lorentz, predictor: backbone}
