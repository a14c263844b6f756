dataset: cars
