"""Depth as 3D shape: points, normals and boxes, in metres."""
