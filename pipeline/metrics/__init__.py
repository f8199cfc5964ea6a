"""How good a map or a segmentation is."""
