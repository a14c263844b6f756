method: discovery
algorithm: discovery
geometry: sphere
clip_radius: null
projector: none
angle: cosine
angle_weight: 1.0
