# The thesis's Poincaré SimGCD takes HypCD's settings one at a time, then together.
# The gradient rule is the smooth one of the thesis's text.
title: "From the thesis's hyperbolic SimGCD to HypCD's"
scales: [laptop]
datasets: [birds]
seeds: [0, 1, 2]
set: {frozen_precision: float32, gradient_rule: rescale}
rows:
  - {label: The thesis's, method: simgcd-poincare}
  - {label: Classifier on the backbone, method: simgcd-poincare, set: {classifier_input: backbone}}
  - {label: Adam for the classifier, method: simgcd-poincare, set: {head_optimizer: adam}}
  - label: SGD at 1.0 for the classifier
    method: simgcd-poincare
    set: {head_optimizer: sgd, head_lr: 1.0}
  - {label: Angle temperature 0.4, method: simgcd-poincare, set: {angle_temperature: 0.4}}
  - label: All three
    method: simgcd-poincare
    set: {classifier_input: backbone, head_optimizer: adam, angle_temperature: 0.4}
  - {label: HypCD's, method: hyp-simgcd, set: {gradient_rule: none}}
  - {label: HypCD's with the gradient rule, method: hyp-simgcd}
