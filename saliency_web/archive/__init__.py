"""A whole project as one file, and the whole site as a backup."""
