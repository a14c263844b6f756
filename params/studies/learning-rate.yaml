title: 'A lower learning rate'
scales: [laptop]
datasets: [birds]
seeds: [0, 1, 2]
set: {frozen_precision: float32}
rows:
  - {label: Vanilla GCD, method: gcd-euclidean}
  - {label: 'Vanilla GCD, lr 0.01', method: gcd-euclidean, set: {lr: 0.01}}
  - {label: Hyp-SimGCD, method: hyp-simgcd}
  - {label: 'Hyp-SimGCD, lr 0.01', method: hyp-simgcd, set: {lr: 0.01}}
