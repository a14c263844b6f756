"""From images to embeddings: weights, views, the frozen pass and the token cache."""
