# HypCD's Hyp-GCD (Liu et al.), with the settings of its scripts.
method: hyp-gcd
algorithm: gcd
geometry: poincare
curvature: 0.1
clip_radius: 1.2
projector: mlp
angle: cosine
angle_offset: 1
gradient_rule: none
decay_vectors: true
predictor: plain
