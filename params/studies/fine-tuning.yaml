title: 'Our method, one step at a time'
scales: [laptop]
datasets: [cars-small, birds, cifar100-small]
seeds: [0, 1, 2]
rows:
  - {label: 'Frozen, one view', method: discovery, set: {fine_tune: false, mean_views: 1}}
  - {label: 'Frozen, two views', method: discovery, set: {fine_tune: false}}
  - {label: Always tuned, method: discovery, set: {fine_tune: true}}
  - {label: As shipped, method: discovery}
