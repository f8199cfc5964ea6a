"""Backups of the whole site: `backups` writes one, and `restoring` restores it."""
