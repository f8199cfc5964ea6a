"""A database backend: Django's for PostgreSQL, made to write and sort as SQLite does."""
