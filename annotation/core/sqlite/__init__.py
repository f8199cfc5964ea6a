"""A database backend: Django's for SQLite, with writers that take turns."""
