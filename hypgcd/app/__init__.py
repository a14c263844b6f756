"""Discovery on a person's photos: the result and its store, the commands, and the review."""
