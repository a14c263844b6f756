dataset: cars-cropped
# The central square would cut off both ends of a car that fills its picture.
image_fit: whole
