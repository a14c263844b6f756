# The published recipe on cached views.
scale: paper-cached
views: 2
