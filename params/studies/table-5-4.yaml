# Lorentz GCD with and without the limit on the tangent vector's norm.
title: 'Table 5.4: Euclidean clipping'
protocol: test
datasets: [cub, cars, aircraft]
seeds: [0, 1, 2]
rows:
  - {label: Lorentz K-Means, method: gcd-lorentz, predictor: manifold}
  - {label: Euclidean K-Means, method: gcd-lorentz, predictor: backbone}
variants:
  - {label: Clipped}
  - {label: Not clipped, set: {clip_radius: null}}
