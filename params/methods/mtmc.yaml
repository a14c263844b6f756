# MTMC's nuclear-norm term. Name it after any method.
mtmc_weight: 0.004
