# HypCD's Hyp-SimGCD (Liu et al.). Its radius and angle temperature are presets.
method: hyp-simgcd
algorithm: simgcd
geometry: poincare
curvature: 0.1
projector: none
angle: cosine
angle_offset: 1
gradient_rule: none
classifier: ganea
classifier_input: backbone
classifier_bias: true
head_optimizer: adam  # its Riemannian Adam is given ordinary tensors
head_lr: 0.01
