title: 'Fixed Busemann prototypes in place of a learned layer'
scales: [laptop]
datasets: [birds]
seeds: [0, 1, 2]
rows:
  - {label: Lorentz layer, method: simgcd-lorentz}
  - {label: Busemann prototypes, method: simgcd-lorentz, set: {classifier: busemann}}
