# Our own method: CategoryDiscovery, after a short fine-tuning if held-out labels show that it helps.
method: discovery
algorithm: discovery
geometry: sphere
clip_radius: null
projector: none
angle: cosine
angle_weight: 1.0
gradient_rule: none
entropy_weight: 2.0
mean_views: 2
fine_tune: auto
