"""Deletes what the site must not keep, or no longer needs.

collection  garbage collection of stored files that no row refers to
erasure     removes an erased participant from backups, files and the database's free space
"""
