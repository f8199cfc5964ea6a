"""Pointer studies, in which a scene is shown once, and is sharp only around the pointer.

`actions.py` creates a study, `answers.py` saves viewings, `api.py` has the addresses, and `kind.py`
the task's items and the monitor's flags.
"""
