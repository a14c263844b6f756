# Every run of the thesis's Tables 5.1 and 5.3 to 5.8 on one data set, and MTMC, in order of worth.
# The studies `table-5-*` hold the same runs, one table each.
title: "The thesis's tables on Stanford Cars, with the images cropped to the car"
scales: [paper-cached]
datasets: [cars-cropped]
seeds: [0, 1, 2]
rows:
  - {label: 'Lorentz, Lorentz K-Means', method: gcd-lorentz, predictor: manifold}
  - {label: 'Lorentz, Euclidean K-Means', method: gcd-lorentz, predictor: backbone}
  - {label: 'Untrained, Euclidean K-Means', method: gcd-lorentz, predictor: untrained}
  - &euclidean {label: 'Euclidean, Euclidean K-Means', method: gcd-euclidean, predictor: backbone, most_seeds: 1}
  - {<<: *euclidean, label: 'Poincaré, Poincaré K-Means', method: gcd-poincare, predictor: manifold}
  - {<<: *euclidean, label: 'Poincaré, Euclidean K-Means', method: gcd-poincare}
  - {<<: *euclidean, label: 'Euclidean control, K-Means on its points', predictor: manifold, set: {gradient_rule: divide}}
  - {<<: *euclidean, label: 'Euclidean control, Euclidean K-Means', set: {gradient_rule: divide}}

  - {label: 'Euclidean, Euclidean layer', method: simgcd-euclidean, most_seeds: 1}
  - {label: 'Poincaré, Poincaré layer', method: simgcd-poincare, most_seeds: 1}
  - {label: 'Poincaré, Poincaré++ layer', method: simgcd-poincare-pp, most_seeds: 1}
  - {label: 'Lorentz, Lorentz layer', method: simgcd-lorentz, most_seeds: 1}

  - &points {label: 'Not clipped: Lorentz K-Means', method: gcd-lorentz, predictor: manifold, most_seeds: 1, set: {clip_radius: null}}
  - &features {<<: *points, label: 'Not clipped: Euclidean K-Means', predictor: backbone}
  - {<<: *points, label: 'Angle only: Lorentz K-Means', set: {angle_weight: 1.0}}
  - {<<: *features, label: 'Angle only: Euclidean K-Means', set: {angle_weight: 1.0}}
  - {<<: *points, label: '128-d: Lorentz K-Means', set: {embedding_dim: 128}}
  - {<<: *features, label: '128-d: Euclidean K-Means', set: {embedding_dim: 128}}
  - {<<: *points, label: '768-d: Lorentz K-Means', set: {embedding_dim: 768}}
  - {<<: *features, label: '768-d: Euclidean K-Means', set: {embedding_dim: 768}}
  - {<<: *points, label: '65,536-d: Lorentz K-Means', set: {embedding_dim: 65536}}
  - {<<: *features, label: '65,536-d: Euclidean K-Means', set: {embedding_dim: 65536}}
  - {<<: *points, label: 'Learned: Lorentz K-Means', set: {learn_curvature: true, curvature: 0.1}}
  - {<<: *features, label: 'Learned: Euclidean K-Means', set: {learn_curvature: true, curvature: 0.1}}
  - {<<: *points, label: 'AdamW: Lorentz K-Means', set: {optimizer: adamw}}
  - {<<: *features, label: 'AdamW: Euclidean K-Means', set: {optimizer: adamw}}

  # `score_every` records CMS's agglo score and steers nothing.
  - {label: SimGCD + MTMC, method: [simgcd-euclidean, mtmc], most_seeds: 1}
  - {label: CMS, method: cms, most_seeds: 1, set: {score_every: 20}}
  - {label: CMS + MTMC, method: [cms, mtmc], most_seeds: 1, set: {score_every: 20}}
