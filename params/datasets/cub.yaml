dataset: cub
