"""The rows that record background work, and which worker is doing it."""

from django.db import models

from annotation.models.projects import Project


class Job(models.Model):
    """A piece of background work. This row, and not the queue, says whether it is still to do."""

    class State(models.TextChoices):
        QUEUED = "queued", "Waiting"
        RUNNING = "running", "Running"
        DONE = "done", "Done"
        FAILED = "failed", "Failed"

    ACTIVE = (State.QUEUED, State.RUNNING)

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=40)
    arguments = models.JSONField(default=dict)
    title = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    message = models.TextField(blank=True, help_text="The current step, or how it ended.")
    problems = models.JSONField(default=list)
    attempts = models.PositiveIntegerField(default=0, help_text="Since it last got further.")
    least_left = models.JSONField(default=dict, help_text="By step: how far any attempt got.")
    worker = models.CharField(max_length=32, blank=True, default="")
    heartbeat = models.DateTimeField(null=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["project", "state", "kind"], name="jobs_waiting")]

    def __str__(self) -> str:
        return self.title

    @property
    def is_active(self) -> bool:
        return self.state in self.ACTIVE


class Claim(models.Model):
    """A worker's lock on one part of a job, so that other workers on the job skip that part."""

    key = models.CharField(max_length=64, unique=True)
    worker = models.CharField(max_length=32)
    heartbeat = models.DateTimeField()

    def __str__(self) -> str:
        return f"Claim of worker {self.worker}"
