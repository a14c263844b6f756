# Contrastive mean shift (Choi et al.). Its learning rate and temperature are presets.
method: cms
algorithm: cms
geometry: sphere
clip_radius: null
embedding_dim: 768
angle: cosine
gradient_rule: none
decay_vectors: true
