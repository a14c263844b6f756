"""Parameters, the training loop and the saved model."""
