"""Gaze studies, which hold an eye tracker's fixations.

`importer.py` reads them from uploads, `api.py` has the addresses, and `kind.py` the kind's class.
"""
