"""K-Means and its variants, Ward's method, the estimate of K, matching and accuracy."""
