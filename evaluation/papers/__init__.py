"""The two papers' tables and figures, produced for a project."""
