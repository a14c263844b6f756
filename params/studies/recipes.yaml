# Each recipe with its own default predictor. SPTNet cannot use the token cache; add it on a GPU.
# The rows in float32 share their runs with `mtmc-hosts`, and the others with the thesis's tables.
title: 'Every recipe'
scales: [laptop]
datasets: [birds]
seeds: [0, 1, 2]
rows:
  - {label: Ours, method: discovery}
  - {label: SelEx (corrected), method: selex, set: &float32 {frozen_precision: float32}}
  - {label: Hyp-SelEx (corrected), method: hyp-selex, set: *float32}
  - {label: CMS, method: cms, set: {<<: *float32, score_every: 4}}
  - {label: SimGCD, method: simgcd-euclidean, set: *float32}
  - {label: Hyp-SimGCD, method: hyp-simgcd, set: *float32}
  - {label: Lorentz SimGCD, method: simgcd-lorentz}
  - {label: Poincaré SimGCD, method: simgcd-poincare}
  - {label: Poincaré++ SimGCD, method: simgcd-poincare-pp}
  - {label: Vanilla GCD, method: gcd-euclidean, set: *float32}
  - {label: Hyp-GCD, method: hyp-gcd, set: *float32}
  - {label: Lorentz GCD, method: gcd-lorentz}
  - {label: Poincaré GCD, method: gcd-poincare}
  - {label: Untrained K-Means, method: gcd-euclidean, predictor: untrained, set: *float32}
