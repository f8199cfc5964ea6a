"""Announcements to the packages above. Each is sent inside the transaction that made the change,
with `project`, so that whatever a listener queues is stored with it or not at all.
"""

from django.dispatch import Signal

scenes_changed = Signal()
# Also sent with `scene_id`.
truth_changed = Signal()
# Also sent with `participant`, just before their rows are deleted.
erasing_participant = Signal()
# Sent by a worker, with no project and in no transaction: it may have things to fetch first.
job_starting = Signal()
