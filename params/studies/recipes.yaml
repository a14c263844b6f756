# Each recipe with its own default predictor. SPTNet cannot use the token cache; add it on a GPU.
title: 'Every recipe'
scales: [laptop]
datasets: [birds, cars-small, cifar100-small]
seeds: [0, 1, 2]
rows:
  - {label: Ours, method: discovery}
  - {label: SelEx (corrected), method: selex}
  - {label: Hyp-SelEx (corrected), method: hyp-selex}
  - {label: Lorentz SelEx, method: selex-lorentz}
  - label: CMS  # `score_every` steers nothing; with it these are the runs of `mtmc-hosts`
    method: cms
    cases: [{when: {dataset: birds}, set: {score_every: 4}}]
  - {label: SimGCD, method: simgcd-euclidean}
  - {label: Hyp-SimGCD, method: hyp-simgcd}
  - {label: Lorentz SimGCD, method: simgcd-lorentz}
  - {label: Poincaré SimGCD, method: simgcd-poincare}
  - {label: Poincaré++ SimGCD, method: simgcd-poincare-pp}
  - {label: Vanilla GCD, method: gcd-euclidean}
  - {label: Hyp-GCD, method: hyp-gcd}
  - {label: Lorentz GCD, method: gcd-lorentz}
  - {label: Poincaré GCD, method: gcd-poincare}
  - {label: Untrained K-Means, method: gcd-lorentz, predictor: untrained}
