"""One module for each published method, and one for our own."""
