# Why Hyp-SimGCD trails Euclidean SimGCD here. Fewer images and epochs keep it cheap.
title: "What destabilises Hyp-SimGCD"
scales: [laptop]
datasets: [birds]
set: {max_images: 2560, epochs: 10, kmeans_starts: 3}
rows:
  - {label: Hyp-SimGCD, method: hyp-simgcd}
  - {label: 'Hyp-SimGCD, bias at curvature 1', method: bias_at_one.py}
  - {label: 'Hyp-SimGCD, angle temperature 1', method: hyp-simgcd, set: {angle_temperature: 1.0}}
  - {label: 'Hyp-SimGCD, with a projector', method: hyp-simgcd, set: {projector: mlp}}
  - {label: 'Hyp-SimGCD, lr 0.01', method: hyp-simgcd, set: {lr: 0.01}}
  - {label: SimGCD, method: simgcd-euclidean}
  - label: SimGCD, no projector, angle temperature 0.4
    method: simgcd-euclidean
    set: {projector: none, angle_temperature: 0.4}
  - {label: 'SimGCD, lr 0.01', method: simgcd-euclidean, set: {lr: 0.01}}
