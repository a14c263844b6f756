# Each row is a geometry and a classifier layer.
# The Euclidean row takes SimGCD's own entropy weight, 2 on CUB; the thesis's code has 1.
title: 'Table 5.3: SimGCD on the fine-grained data sets'
protocol: test
datasets: [cub, cars, aircraft]
seeds: [0, 1, 2]
rows:
  - {label: 'Euclidean, Euclidean layer', method: simgcd-euclidean, predictor: classifier}
  - {label: 'Poincaré, Poincaré layer', method: simgcd-poincare, predictor: classifier}
  - {label: 'Poincaré, Poincaré++ layer', method: simgcd-poincare-pp, predictor: classifier}
  - {label: 'Lorentz, Lorentz layer', method: simgcd-lorentz, predictor: classifier}
