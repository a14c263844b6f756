dataset: imagenet100
