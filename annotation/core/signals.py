"""Signals by which the other apps learn of changes in this one.

Each is sent with `project`, inside the transaction that makes the change, so a job that a receiver
queues is committed with the change or not at all.
"""

from django.dispatch import Signal

# Scenes were added, edited or deleted.
scenes_changed = Signal()
# Scenes went from the datasets `sources` to `dataset`. `groups` maps old group keys to new.
scenes_moved = Signal()
# The scene `new` took the place of `old`, whose picture was wrong.
scene_replaced = Signal()
# A scene's ground truth has a new mask. Also sent with `scene_id`.
truth_changed = Signal()
# Also sent with `participant`, just before their rows are deleted.
erasing_participant = Signal()
# Sent by a worker before each job, with no project and in no transaction, so that a receiver can
# download files that the job needs.
job_starting = Signal()
