# The three methods of MTMC's supplement, and a hyperbolic one.
# `score_every` records CMS's agglo score and steers nothing.
title: 'Four methods with and without MTMC'
scales: [laptop]
datasets: [birds]
seeds: [0, 1, 2]
set: {frozen_precision: float32}
rows:
  - {label: Vanilla GCD, method: gcd-euclidean}
  - {label: Vanilla GCD + MTMC, method: [gcd-euclidean, mtmc]}
  - {label: SimGCD, method: simgcd-euclidean}
  - {label: SimGCD + MTMC, method: [simgcd-euclidean, mtmc]}
  - {label: Hyp-SimGCD, method: hyp-simgcd}
  - {label: Hyp-SimGCD + MTMC, method: [hyp-simgcd, mtmc]}
  - {label: CMS, method: cms, set: {score_every: 4}}
  - {label: CMS + MTMC, method: [cms, mtmc], set: {score_every: 4}}
