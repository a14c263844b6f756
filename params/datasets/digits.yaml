dataset: digits
flip: false  # a mirrored digit is another shape
