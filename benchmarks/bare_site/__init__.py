"""The site with one more view, which only inserts a row. `load` compares saves with that view."""
