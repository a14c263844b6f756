title: Our method, frozen and fine-tuned
scales: [laptop]
datasets: [cars-small, birds, cifar100-small]
seeds: [0, 1, 2]
rows:
  - {label: Frozen, method: discovery, set: {fine_tune: false}}
  - {label: Always tuned, method: discovery, set: {fine_tune: true}}
  - {label: As shipped, method: discovery}
