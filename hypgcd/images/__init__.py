"""From files to features: collections, data sets, the backbone and the token cache."""
