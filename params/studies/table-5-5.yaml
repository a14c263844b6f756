# The angle's weight decays from 1 to 0, or stays at 1.
title: 'Table 5.5: the angle loss'
protocol: test
datasets: [cub, cars, aircraft]
seeds: [0, 1, 2]
rows:
  - {label: Lorentz K-Means, method: gcd-lorentz, predictor: manifold}
  - {label: Euclidean K-Means, method: gcd-lorentz, predictor: backbone}
variants:
  - {label: Distance and angle}
  - {label: Angle only, set: {angle_weight: 1.0}}
