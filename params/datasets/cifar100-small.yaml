dataset: cifar100-small
