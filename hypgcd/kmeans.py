"""Opens the `KMeans` estimators that were pickled while the class lived in this module."""

from hypgcd.cluster.kmeans import KMeans  # noqa: F401
