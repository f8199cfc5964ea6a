"""A job's handler whose work the test decides."""

STEPS = []


def chore(progress, project):
    return STEPS.pop(0)()
