# MTMC's supplement discusses Vanilla GCD, SimGCD and CMS; its authors also report SelEx and SPTNet.
# Their figures are for DINO: add backbone=vit_base_patch16_224.dino to compare.
title: 'MTMC: each method with and without it, K given and estimated'
protocol: unlabelled
datasets: [cub, cars, aircraft, cifar100, imagenet100]
seeds: [0, 1, 2]
cases: [{when: {dataset: birds, scale: laptop}, set: {frozen_precision: float32}}]  # the runs of `mtmc-hosts`
rows:
  - {label: Vanilla GCD, method: gcd-euclidean, predictor: backbone}
  - {label: Vanilla GCD + MTMC, method: [gcd-euclidean, mtmc], predictor: backbone}
  - {label: SimGCD, method: simgcd-euclidean, predictor: classifier}
  - {label: SimGCD + MTMC, method: [simgcd-euclidean, mtmc], predictor: classifier}
  - {label: CMS, method: cms, predictor: ward}
  - {label: CMS + MTMC, method: [cms, mtmc], predictor: ward}
  - {label: SelEx (corrected), method: selex, predictor: backbone}
  - {label: SelEx (corrected) + MTMC, method: [selex, mtmc], predictor: backbone}
  - {label: SPTNet, method: sptnet, predictor: classifier}
  - {label: SPTNet + MTMC, method: [sptnet, mtmc], predictor: classifier}
variants:
  - {label: K given}
  - {label: K estimated, set: {n_clusters: auto}}
