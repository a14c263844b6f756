# The published recipe: the defaults and the presets, on fresh crops.
scale: paper
views: live
