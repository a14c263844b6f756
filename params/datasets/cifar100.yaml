dataset: cifar100
