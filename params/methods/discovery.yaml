# Our own method, CategoryDiscovery, on the pretrained backbone's features. It trains nothing.
method: discovery
algorithm: discovery
geometry: sphere
clip_radius: null
projector: none
angle: cosine
