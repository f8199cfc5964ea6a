"""One scene up close: errors of a map, and the point cloud."""
