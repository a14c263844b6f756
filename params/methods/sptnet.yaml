# SPTNet (Wang et al.): prompts on a trained SimGCD. Its learning rates are presets.
method: sptnet
algorithm: sptnet
geometry: sphere
clip_radius: null
projector: mlp
angle: cosine
angle_weight: 1.0
gradient_rule: none
classifier: cosine
classifier_input: backbone
weight_decay: 5.0e-4
final_lr_ratio: 0.1
teacher_warmup: 0.01
