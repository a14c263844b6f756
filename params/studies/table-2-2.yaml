# The thesis quotes this table from HypCD, which scores the unlabelled training images.
title: 'Table 2.2: the Euclidean baselines'
protocol: unlabelled
datasets: [cub, cars, aircraft, cifar10, cifar100]
seeds: [0, 1, 2]
rows:
  - {label: Vanilla GCD, method: gcd-euclidean, predictor: backbone, set: {embedding_dim: 65536}}
  - {label: SimGCD, method: simgcd-euclidean, predictor: classifier}
  - {label: SPTNet, method: sptnet, predictor: classifier}
  - {label: SelEx (corrected), method: selex, predictor: backbone}
variants:
  - label: DINO
    set: {backbone: vit_base_patch16_224.dino}
    cases:
      - when: {scale: [laptop, smoke]}
        set: {backbone: vit_small_patch16_224.dino}
      - when: {scale: [smoke]}
        set: {image_size: 32}
  - label: DINOv2
