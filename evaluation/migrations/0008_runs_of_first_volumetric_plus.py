"""Records which maps belong to the runs of the first version of volumetric-plus.

Its second version cannot load the first one's models. Without this record, those runs would get
other maps under the same name, and the votes on their summaries would no longer count.
"""

import hashlib
import json
from typing import Any

from django.db import migrations

METHOD, VERSION, WEIGHTS = "volumetric-plus", 1, ["facebook/dinov2-small"]
SHIPPED_MODEL = "01061d5d940a4efb8cc463b30493148f3aff3672f6e7999b050909a781f7a337"
# The record of training scenes in the present shipped model begins with this version's.
SCENES = 372


def key_of_maps(parameters: dict[str, Any], model: str) -> str:
    parts = [[METHOD, VERSION, "", []], parameters, WEIGHTS, "", model]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def record_keys(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    maps = apps.get_model("evaluation", "SaliencyMap").objects.using(alias).exclude(picture="")
    for run in apps.get_model("evaluation", "Run").objects.using(alias).filter(method=METHOD):
        trained = [model.file for model in run.trained_models.order_by("id")]
        models = trained if run.training else [SHIPPED_MODEL]
        keys = [key_of_maps(run.parameters, model) for model in models]
        # A run that has made nothing yet can go on with the new version.
        if trained or maps.filter(scene__project=run.project_id, recipe__in=keys).exists():
            run.made_by = {"version": VERSION, "keys": keys, "scenes": SCENES}
            run.save(update_fields=["made_by"])


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0007_trained_networks")]

    operations = [migrations.RunPython(record_keys, migrations.RunPython.noop)]
