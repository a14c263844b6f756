# Settings that depend on the method together with the data set, the scale or another key.
# A row applies when each key under `when` has one of the listed values. Later rows win,
# and a key set by a file or on the command line is never changed.

# SimGCD
- when: {method: [simgcd-euclidean, sptnet], dataset: &cub [cub, birds]}
  set: {entropy_weight: 2.0}
- when: {method: [simgcd-euclidean], dataset: [cifar100, cifar100-small]}
  set: {entropy_weight: 4.0}

# HypCD and SelEx use DINOv2 with registers.
- when: {method: [hyp-gcd, hyp-simgcd, hyp-selex, selex], scale: [paper]}
  set: {backbone: vit_base_patch14_reg4_dinov2.lvd142m}

# Hyp-SimGCD on DINOv2. Its scripts cover three data sets; the others take CUB's values.
- when: {method: [hyp-simgcd]}
  set: {clip_radius: 1.2, angle_temperature: 0.4}
- when: {method: [hyp-simgcd], dataset: &cars [cars, cars-cropped, cars-small]}
  set: {angle_temperature: 0.35}
- when: {method: [hyp-simgcd], dataset: [aircraft]}
  set: {clip_radius: 2.0}

# CMS
- when: {method: [cms]}
  set: {lr: 0.05, tau_unsupervised: 0.25, final_lr_ratio: 0.005}
- when: {method: [cms], dataset: &generic [cifar10, cifar100, cifar100-small, imagenet100]}
  set: {lr: 0.01, tau_unsupervised: 0.3, final_lr_ratio: 0.001}

# SelEx, corrected. Lorentz SelEx takes the same values.
- when: {method: &selex [selex, selex-lorentz]}
  set: {smoothing: 0.75, tau_unsupervised: 0.25, trained_blocks: 2, epochs: 50}
- when: {method: *selex, dataset: [cars, cars-cropped, cars-small, aircraft, herbarium19]}
  set: {tau_unsupervised: 0.5, trained_blocks: 3}
- when: {method: *selex, dataset: *generic}
  set: {smoothing: 0.5, tau_unsupervised: 0.15, epochs: 20}
- when: {method: [selex, selex-lorentz, hyp-selex], dataset: [herbarium19]}
  set: {balance: false}

# Hyp-SelEx on DINOv2: its scripts, and its paper for the generic data sets.
- when: {method: [hyp-selex]}
  set: {smoothing: 1.0, distance_weight: 1.0, curvature: 0.1, clip_radius: 1.5, trained_blocks: 2}
- when: {method: [hyp-selex], dataset: *cars}
  set: {smoothing: 0.5, distance_weight: 0.5, clip_radius: 2.0}
- when: {method: [hyp-selex], dataset: [aircraft]}
  set: {smoothing: 0.5, distance_weight: 0.5, curvature: 0.05}
- when: {method: [hyp-selex], dataset: *generic}
  set: {smoothing: 0.1, distance_weight: 0.5, curvature: 0.01}

# SPTNet
- when: {method: [sptnet]}
  set: {epochs: 1000, lr: 0.05, prompt_lr: 1.0}
- when: {method: [sptnet], dataset: *cub}
  set: {prompt_lr: 25.0}
- when: {method: [sptnet], dataset: *cars}
  set: {prompt_lr: 10.0}
- when: {method: [sptnet], dataset: [herbarium19]}
  set: {lr: 0.01, prompt_lr: 0.5}
- when: {method: [sptnet], dataset: *generic}
  set: {lr: 0.003, prompt_lr: 5.0}
- when: {method: [sptnet], dataset: [cifar10]}
  set: {prompt_lr: 1.0}
- when: {method: [sptnet], dataset: [cifar10, cifar100, cifar100-small]}
  set: {global_prompt: false}

# SPTNet cannot use the cache, so the small scales shorten it. These two rows are our choice.
- when: {method: [sptnet], scale: [laptop]}
  set: {start_epochs: 20, prompt_warmup: 20}
- when: {method: [sptnet], scale: [smoke]}
  set: {start_epochs: 3, prompt_std: 0.0, prompt_warmup: 3, max_steps: 1, phase_steps: 1}

# Our fine-tuning, as `tools/search_tuning.py` chose it on held-out labels.
- when: {method: [discovery]}
  set: {tau_unsupervised: 0.1, teacher_warmup: 0.0, head_lr: 0.001, tune_lr: 0.001, tune_epochs: 3,
        tune_rounds: 8, tune_mlp: false, tune_average: true, tune_balance: 30}
# A benchmark draws its labels at random. A person may give each class about as many, however large it is.
- when: {method: [discovery], dataset: [photos]}
  set: {tune_balance: 3}
# With `fine_tune=false` those settings have no effect, so they stay out of the run's name.
- when: {method: [discovery], fine_tune: [false]}
  set: {tau_unsupervised: 1.0, teacher_warmup: 0.15, head_lr: 0.01, tune_lr: 0.0005, tune_epochs: 6,
        tune_rounds: 1, tune_mlp: true, tune_average: false, tune_balance: 3}

# The scales that cache their views run the frozen blocks in 8 bits. This is our choice too.
- when: {scale: [smoke, laptop, paper-cached]}
  set: {frozen_precision: int8}
