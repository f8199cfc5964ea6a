"""Recognises the scenes that a model was trained on, so that it is never scored on them.

`fingerprint` matches whole pictures, `landmarks` matches crops, and `nyu_frames` knows which NYU
frames show the same room.
"""
