# The thesis quotes this table from HypCD, which scores the unlabelled training images.
# Hyp-GCD takes the same settings on both backbones.
title: 'Table 2.3: HypCD beside the Euclidean methods'
protocol: unlabelled
datasets: [cub, cars, aircraft, cifar10, cifar100]
seeds: [0, 1, 2]
rows:
  - {label: Vanilla GCD, method: gcd-euclidean, predictor: backbone, set: {embedding_dim: 65536}}
  - {label: Hyp-GCD, method: hyp-gcd, predictor: plain}
  - {label: SimGCD, method: simgcd-euclidean, predictor: classifier}
  - {label: Hyp-SimGCD, method: hyp-simgcd, predictor: classifier}
  - {label: SelEx (corrected), method: selex, predictor: backbone}
  - {label: Hyp-SelEx (corrected), method: hyp-selex, predictor: backbone}
variants:
  - label: DINO
    set: {backbone: vit_base_patch16_224.dino}
    cases:
      - when: {scale: [laptop, smoke]}
        set: {backbone: vit_small_patch16_224.dino}
      - when: {scale: [smoke]}
        set: {image_size: 32}
      # HypCD's scripts for DINO. As in the presets, the generic data sets take CUB's values.
      - when: {method: [hyp-simgcd]}
        set: {clip_radius: 2.0, angle_temperature: 0.3}
      - when: {method: [hyp-simgcd], dataset: &cars [cars, cars-small]}
        set: {clip_radius: 1.2}
      - when: {method: [hyp-simgcd], dataset: [aircraft]}
        set: {clip_radius: 2.3, angle_temperature: 0.4}
      - when: {method: [hyp-selex]}
        set: {clip_radius: 2.0}
      - when: {method: [hyp-selex], dataset: *cars}
        set: {distance_weight: 1.0}
      - when: {method: [hyp-selex], dataset: [aircraft]}
        set: {curvature: 0.1}
  - label: DINOv2
