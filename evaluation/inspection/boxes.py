"""The oriented boxes of a run on a scene, made when someone asks to see them."""

from dataclasses import dataclass

from django.db import transaction

from annotation.core.keys import key_of
from annotation.jobs.apart import apart
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.jobs.worker import explain
from annotation.models import Job, Project, Scene
from evaluation.inspection.inspected import made_output
from evaluation.models import Finding, Run
from evaluation.runs.configuration import MethodConfiguration
from evaluation.runs.files import load_map
from pipeline.errors import InputError
from pipeline.geometry.box import NamedBox
from pipeline.geometry.kept_boxes import kept_boxes
from pipeline.isolation import Fault
from pipeline.summary import kept_pixels


@dataclass(frozen=True)
class Boxes:
    """With a `recipe` they are the method's own. Otherwise they are drawn around its `picture`."""

    run: Run
    scene: Scene
    picture: str
    recipe: MethodConfiguration | None

    @classmethod
    def of(cls, run: Run, scene: Scene) -> "Boxes":
        if not scene.depth:
            raise InputError(f"{scene.name} has no depth, so it has no boxes.")
        output = made_output(run, scene)
        recipe = output.recipe
        return cls(
            run, scene, output.picture, recipe if recipe and recipe.method.has_boxes else None
        )

    @property
    def key(self) -> str:
        source = self.recipe.key if self.recipe else self.picture
        return key_of("boxes", self.scene.content_key, source)

    def standing(self) -> dict[str, object]:
        # The job is asked for first: it ends only after it has recorded them.
        asked = self.run.project.jobs.filter(kind=make_boxes.name, arguments=self._arguments)
        state = "waiting" if asked.filter(state__in=Job.ACTIVE).exists() else "none"
        found = self.scene.findings.filter(key=self.key).first()
        if found:
            state = "failed" if found.error else "made"
        return {
            "state": state,
            "of": "segments" if self.recipe else "regions",
            "error": found.error if found else "",
            "boxes": found.value if found else [],
        }

    @transaction.atomic
    def request(self) -> Job:
        self.scene.findings.filter(key=self.key).exclude(error="").delete()
        title = f"Boxes of {self.run.label} on {self.scene.name}"
        return make_boxes.start(self.run.project, title, **self._arguments)

    def find(self, progress: Progress) -> list[NamedBox]:
        frame = self.scene.load_frame()
        if recipe := self.recipe:
            return apart(
                progress, recipe.method.boxes, frame, recipe.parameters, recipe.load_model()
            )
        return kept_boxes(frame, kept_pixels(load_map(self.picture, self.scene), "adaptive"))

    @property
    def _arguments(self) -> dict[str, int]:
        return {"run_id": self.run.pk, "scene_id": self.scene.pk}


@job_handler("boxes", "quick", is_upkeep=True)
def make_boxes(progress: Progress, project: Project, run_id: int, scene_id: int) -> None:
    run, scene = project.runs.filter(pk=run_id).first(), project.scenes.filter(pk=scene_id).first()
    if not (run and scene) or scene.findings.filter(key=(boxes := Boxes.of(run, scene)).key):
        return
    try:
        Finding.record(scene, boxes.key, [_as_stored(box) for box in boxes.find(progress)])
    except (InputError, Fault) as error:
        Finding.record(scene, boxes.key, error=explain(error))


def _as_stored(named: NamedBox) -> dict[str, object]:
    shape = {name: part.round(5).tolist() for name, part in vars(named.box).items()}
    return {"name": named.name, "is_kept": named.is_kept, "share": named.share} | shape
