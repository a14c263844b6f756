# Each control removes one difference between the thesis's Lorentz and Euclidean recipes.
# At the radius 2.4 a flat distance has the Lorentz one's slope: sinh(2.3 √κ) / √κ.
# The ball's exponential map doubles lengths, so 1.15 there is the Lorentz model's 2.3.
title: 'Is the cause curvature?'
scales: [laptop]
datasets: [birds]
seeds: [0, 1, 2]
rows:
  - {label: Lorentz, method: gcd-lorentz}
  - {label: 'Lorentz, flattened (κ = 1e-6)', method: gcd-lorentz, set: {curvature: 1.0e-6, clip_radius: 2.4}}
  - {label: Poincaré at the same radius, method: gcd-poincare, set: {clip_radius: 1.15, mean_gradient_norm: 0.25}}
  - label: 'Euclidean, matched temperature'
    method: gcd-euclidean
    set: {geometry: euclidean, clip_radius: 2.4, angle_weight: decay, gradient_rule: divide}
  - {label: Euclidean with the gradient rule, method: gcd-euclidean, set: {gradient_rule: divide}}
  - {label: Euclidean, method: gcd-euclidean}
