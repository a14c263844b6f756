# The thesis's Lorentz run as its author trained it, with new crops at every step. It needs a GPU.
title: "Lorentz GCD on fresh crops of Stanford Cars, with the images cropped to the car"
scales: [paper]
datasets: [cars-cropped]
seeds: [0]
set: {frozen_precision: reduced}
rows:
  - {label: 'Lorentz, Lorentz K-Means', method: gcd-lorentz, predictor: manifold}
  - {label: 'Lorentz, Euclidean K-Means', method: gcd-lorentz, predictor: backbone}
