# What a sample of the 65 tokens of a view costs on fine-grained classes.
title: 'The size of the sample of tokens'
scales: [laptop]
datasets: [birds]
set: {max_images: 10000, cache_storage: int8, epochs: 20, score_every: 4}
axes: {sampled_tokens: [none, 48, 32, 16]}
rows:
  - {label: SimGCD, method: simgcd-euclidean}
