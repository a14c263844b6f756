dataset: cifar10
