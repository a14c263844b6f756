dataset: birds
