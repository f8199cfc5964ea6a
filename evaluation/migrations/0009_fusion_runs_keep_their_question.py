"""Keeps the stored runs of Desingh et al.'s fusions on the models that they were made with.

Those models found furniture. The parameter `question` now chooses them, and its default does not.
It is no part of a map's key, so the runs' maps, scores and votes are all found as before.
"""

from typing import Any

from django.db import migrations

FUSIONS = ["fusion-ft", "fusion-lc", "fusion-hc", "fusion-sr", "fusion-rc"]


def name_question(apps: Any, schema_editor: Any) -> None:
    runs = apps.get_model("evaluation", "Run").objects.using(schema_editor.connection.alias)
    for run in runs.filter(method__in=FUSIONS):
        if not run.training:
            run.parameters = {**run.parameters, "question": "defines"}
            run.save(update_fields=["parameters"])


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0008_runs_of_first_volumetric_plus")]

    operations = [migrations.RunPython(name_question, migrations.RunPython.noop)]
