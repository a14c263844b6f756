# SelEx (Rastegar et al.) as its authors corrected it. Most settings are presets.
method: selex
algorithm: selex
geometry: sphere
clip_radius: null
embedding_dim: 65536
angle: cosine
sampler: selex
gradient_rule: none
weight_decay: 1.0e-4
decay_vectors: true
