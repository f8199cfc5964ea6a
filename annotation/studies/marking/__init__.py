"""Marking studies, in which annotators outline salient regions.

A marking arrives in `api.py` and is saved by `answers.py`, and `ground_truth.py` turns the markings
that count into a mask. `kind.py` has the task's items and the monitor's flags,
`click_segmentation.py` the one-click tool, and `export.py` and `exported_settings.py` the
downloads. `later_scenes.py` adds new scenes to a study, and `description.py` words its protocol.
"""
