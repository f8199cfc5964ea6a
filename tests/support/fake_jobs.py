"""A job's handler whose work the test decides."""

STEPS = []


def chore(progress, project):
    return STEPS.pop(0)()


def two_chores(progress, project):
    for _ in progress.track(range(2), "Working"):
        STEPS.pop(0)()
