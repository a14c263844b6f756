dataset: cars-small
