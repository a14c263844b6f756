# The revision of each recipe and added loss term. Raise one when its results change.
cms: 1
discovery: 4
entailment: 1
gcd-euclidean: 1
gcd-lorentz: 2
gcd-poincare: 1
hyp-gcd: 1
hyp-selex: 1
hyp-simgcd: 1
mtmc: 1
selex-lorentz: 2
selex: 1
simgcd-euclidean: 1
simgcd-lorentz: 2
simgcd-poincare-pp: 1
simgcd-poincare: 1
sptnet: 1
