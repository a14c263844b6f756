# SimGCD (Wen et al.): cosine prototypes on the backbone's feature.
method: simgcd-euclidean
algorithm: simgcd
geometry: sphere
clip_radius: null
projector: mlp
angle: cosine
angle_weight: 1.0
gradient_rule: none
classifier: cosine
classifier_input: backbone
