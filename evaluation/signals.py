from django.dispatch import Signal

# Sent with `project`, once all of its maps have been scored.
project_scored = Signal()
