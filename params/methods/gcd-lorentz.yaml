# Vanilla GCD in the Lorentz model, as in the thesis.
method: gcd-lorentz
algorithm: gcd
geometry: lorentz
curvature: 0.05
clip_radius: 2.3
angle: exterior
gradient_rule: divide
