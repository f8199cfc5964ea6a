"""Renders the demo project's RGB-D rooms: `python -m tools.demo_rooms`."""
