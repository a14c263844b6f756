dataset: cars-cropped
