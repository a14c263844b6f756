# Vanilla GCD in the Poincaré ball, as in the thesis but with the right distance.
method: gcd-poincare
algorithm: gcd
geometry: poincare
curvature: 0.05
clip_radius: 2.3
angle: cosine
gradient_rule: divide
mean_gradient_norm: 2.5  # as in its author's scripts; a mean of norms up to 1 never reaches it
