"""Renaming a run, and declaring what it was trained on."""

from typing import Any

from django.db import transaction
from rest_framework import serializers

from annotation.core.form_fields import labelled
from annotation.models import Job, Stimulus
from evaluation.models import Run
from evaluation.models.runs import TRAINED_HERE
from evaluation.runs.summaries import render_stimuli
from pipeline.errors import InputError
from pipeline.formats.manifest import tags_in
from pipeline.methods.registry import METHODS

NOTHING = "nothing"


class TrainedOnField(serializers.ListField):
    """The names of datasets, as a list or as a form's text. Empty text declares nothing."""

    child = serializers.CharField(allow_blank=True, max_length=500)

    def __init__(self) -> None:
        super().__init__(
            required=False,
            allow_null=True,
            help_text="The datasets that the method was trained on. Null if that is unknown.",
            **labelled("Trained on", placeholder="Unknown"),
        )

    def to_internal_value(self, data: Any) -> Any:
        names = tags_in(super().to_internal_value([data] if isinstance(data, str) else data))
        if [name.casefold() for name in names] in ([NOTHING], ["none"]):
            return []
        return None if isinstance(data, str) and not names else names


@transaction.atomic
def change_run(run: Run, **fields: Any) -> None:
    """Saves a new `label` or `trained_on`."""
    run.refresh_from_db()
    if fields.get("trained_on") is not None and not run.is_from_elsewhere:
        raise InputError(f"The site knows what {run.label} was trained on: see its page.")
    if fields.get("label", run.label) != run.label:
        if run.is_network_trained_here and TRAINED_HERE not in fields["label"].casefold():
            raise InputError(
                f"Keep “{TRAINED_HERE}” in the name, so that nobody takes this network for its "
                "authors' model."
            )
        _rename_stimuli(run, fields["label"])
    for name, value in fields.items():
        setattr(run, name, value)
    run.save(update_fields=list(fields))


def _rename_stimuli(run: Run, label: str) -> None:
    """Renames the run's condition in every rating study, since votes are found by that name."""
    project = run.project
    if project.runs.filter(label=label).exists() or (label in METHODS and label != run.method):
        raise InputError(f"A method or run is already called {label}: choose another name.")
    unfinished = project.jobs.filter(kind=render_stimuli.name).exclude(state=Job.State.DONE)
    for job in unfinished:
        if run.label in next(iter(job.arguments["maps"].values()), ()):
            raise InputError(f"Summaries of {run.label} are being made: rename it afterwards.")
    stimuli = Stimulus.objects.filter(study__project=project)
    own = stimuli.filter(condition=run.label)
    taken = stimuli.filter(condition=label, study__in=own.values("study"))
    if clash := taken.select_related("study").first():
        raise InputError(f"{clash.study.name} has votes on another {label}: choose another name.")
    own.update(condition=label)
