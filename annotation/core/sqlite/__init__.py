"""A database backend: Django's for SQLite, with a write lock for which writers queue."""
