"""A project's datasets: listing them, renaming one, and moving scenes between them."""

from collections import Counter
from collections.abc import Collection

from django.db import transaction
from django.db.models import Count
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import OwnedView
from annotation.core.signals import scenes_changed, scenes_moved
from annotation.imports.scenes.api import DatasetField
from annotation.models import Project, Scene
from annotation.models.scenes import group_key
from annotation.scenes.filters import NONE
from pipeline.errors import InputError
from pipeline.formats.datasets import dataset_key
from pipeline.formats.folders import some_of

SCENES_PER_QUERY = 5000


def dataset_sizes(project: Project) -> dict[str, int]:
    """Returns the number of scenes in each dataset, in order of name."""
    counted = project.all_scenes.order_by().values_list("dataset").annotate(Count("pk"))
    return dict(sorted(counted))


@transaction.atomic
def move_scenes(project: Project, scene_ids: Collection[int], dataset: str) -> None:
    """Puts the scenes in this dataset, spelt as the project spells it. Empty: in none."""
    _move(project, set(scene_ids), dataset)
    scenes_changed.send(Scene, project=project)


@transaction.atomic
def rename_dataset(project: Project, dataset: str, name: str) -> None:
    """Renames the dataset, also where studies and runs name it. A name in use joins the two."""
    if not (ids := set(project.all_scenes.filter(dataset=dataset).values_list("pk", flat=True))):
        raise InputError(f"This project has no dataset {dataset!r}.")
    require_groups_apart(project, ids, name)
    name = _move(project, ids, name, is_renaming=True)
    for study in project.studies.filter(scene_filter__has_key="dataset"):
        values, renamed = study.scene_filter or {}, {dataset or NONE: name or NONE}
        study.scene_filter = values | {"dataset": [renamed.get(d, d) for d in values["dataset"]]}
        study.save(update_fields=["scene_filter"])
    scenes_changed.send(Scene, project=project)


def require_groups_apart(project: Project, ids: set[int], dataset: str) -> None:
    """Raises InputError if moving the scenes would make one group of two with the same name."""
    rows = project.all_scenes.exclude(group="").values_list("pk", "group", "dataset")
    key = dataset_key(dataset)
    groups = {(group, own) for pk, group, own in rows if pk in ids or dataset_key(own) == key}
    if twice := sorted(g for g, count in Counter(g for g, _ in groups).items() if count > 1):
        raise InputError(
            f"That would merge groups of different datasets: {some_of(twice)}. "
            "Rename those groups first. If they are one room, tick its scenes on the Scenes page, "
            "and set both their dataset and their group."
        )


def _move(project: Project, ids: set[int], dataset: str, is_renaming: bool = False) -> str:
    """Moves the scenes unless their names would clash, and returns the dataset's spelling."""
    rows = list(project.all_scenes.values_list("pk", "name", "group", "dataset"))
    spellings = {dataset_key(own): own for pk, _, _, own in rows if not (is_renaming and pk in ids)}
    dataset = spellings.get(dataset_key(dataset), dataset)
    names = Counter(name.casefold() for pk, name, _, own in rows if pk in ids or own == dataset)
    if twice := [name for name, count in names.items() if count > 1]:
        where = f"The dataset {dataset}" if dataset else "The scenes without a dataset"
        raise InputError(f"{where} would have these names twice: {some_of(twice)}.")
    moving = [row for row in rows if row[0] in ids and row[3] != dataset]
    for start in range(0, len(moving), SCENES_PER_QUERY):
        some = [row[0] for row in moving[start : start + SCENES_PER_QUERY]]
        Scene.all_objects.filter(pk__in=some).update(dataset=dataset)
    groups = {
        group_key(name, group, own): group_key(name, group, dataset)
        for _, name, group, own in moving
    }
    sources = {row[3] for row in moving}
    scenes_moved.send(Scene, project=project, groups=groups, sources=sources, dataset=dataset)
    return dataset


class DatasetSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="Empty for the scenes without a dataset.")
    scenes = serializers.IntegerField()


class RenamingSerializer(serializers.Serializer):
    dataset = serializers.CharField(allow_blank=True, help_text="Its present name.")
    name = DatasetField(
        required=False, help_text="Its new name. That of another dataset joins the two."
    )


class Datasets(OwnedView):
    @extend_schema(responses=DatasetSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The project's datasets."""
        sizes = dataset_sizes(self.subject).items()
        return Response([{"name": name, "scenes": count} for name, count in sizes])

    @extend_schema(request=RenamingSerializer, responses=DatasetSerializer(many=True))
    def patch(self, request: Request, pk: int) -> Response:
        """Renames a dataset."""
        asked = self.validated(RenamingSerializer)
        rename_dataset(self.subject, asked["dataset"], asked.get("name", asked["dataset"]))
        return self.get(request, pk)
