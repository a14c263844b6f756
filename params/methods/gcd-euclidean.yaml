# Vanilla GCD (Vaze et al.), with a 256-d head like the hyperbolic recipes.
method: gcd-euclidean
algorithm: gcd
geometry: sphere
clip_radius: null
angle: cosine
angle_weight: 1.0
gradient_rule: none
predictor: backbone
