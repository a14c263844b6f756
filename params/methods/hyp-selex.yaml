# HypCD's Hyp-SelEx (Liu et al.), on the corrected SelEx. Its ball is in the presets.
method: hyp-selex
algorithm: selex
geometry: poincare
embedding_dim: 8192
angle: cosine
sampler: selex
gradient_rule: none
decay_vectors: true
predictor: backbone
