"""The demo project: rendered rooms, simulated answers and real runs.

`project` builds it from the files in rooms/, `simulation` makes up its answers, and `api` starts
it.
"""
