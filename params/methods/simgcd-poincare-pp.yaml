# The thesis's SimGCD with Shimizu's Poincaré++ layer.
method: simgcd-poincare-pp
algorithm: simgcd
geometry: poincare
curvature: 0.05
clip_radius: 2.3
projector: mlp
angle: cosine
classifier: poincare-pp
classifier_input: projector
gradient_rule: divide
