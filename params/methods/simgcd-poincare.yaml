# The thesis's SimGCD with Ganea's Poincaré layer.
method: simgcd-poincare
algorithm: simgcd
geometry: poincare
curvature: 0.05
clip_radius: 2.3
projector: mlp
angle: cosine
classifier: ganea
classifier_input: projector
gradient_rule: divide
