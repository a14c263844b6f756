# The thesis's SimGCD with Chen's Lorentz layer.
method: simgcd-lorentz
algorithm: simgcd
geometry: lorentz
curvature: 0.05
clip_radius: 2.3
projector: mlp
angle: exterior
classifier: lorentz
classifier_input: projector
gradient_rule: divide
