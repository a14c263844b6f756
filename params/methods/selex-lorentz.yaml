# SelEx that learns and clusters in the Lorentz model: the thesis's first future direction.
method: selex-lorentz
algorithm: selex
geometry: lorentz
curvature: 0.05
clip_radius: 2.3
embedding_dim: 8192
angle: exterior
sampler: selex
weight_decay: 1.0e-4
predictor: manifold
