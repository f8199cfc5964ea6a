"""Snapshots: frozen copies of a project's reports, which can be cited and made public.

- actions.py: takes a snapshot, reads it back, and makes it public or private.
- api.py: the same through the API, and a snapshot's files.
- views.py: the Publish page, and a snapshot's own and public pages.
"""
