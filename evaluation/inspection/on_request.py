"""Results of one run on one scene that are computed only when someone asks to see them.

To add one, subclass SceneResult and register a job handler under its `name`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from django.db import transaction

from annotation.core import blobs
from annotation.core.keys import key_of
from annotation.jobs.kinds import KINDS, job_handler
from annotation.jobs.progress import Progress, run_in_subprocess
from annotation.jobs.worker import explain
from annotation.models import Job, Project, Scene
from evaluation.inspection.errors import made_output
from evaluation.models import Finding, Run
from evaluation.runs.configuration import MapState, MethodConfiguration, Outputs
from evaluation.runs.files import load_map
from pipeline.errors import InputError
from pipeline.isolation import Fault
from pipeline.summarising import description, require_networks


@dataclass(frozen=True)
class SceneResult(ABC):
    """A result that is requested on a page, computed by a job and stored as a Finding."""

    # The kind of job, which is also the first part of the Finding's key.
    name: ClassVar[str]

    run: Run
    scene: Scene

    @classmethod
    @abstractmethod
    def of(cls, run: Run, scene: Scene) -> Self:
        """Raises InputError, with the reason, if the run has no such result for the scene."""

    @property
    @abstractmethod
    def source(self) -> str:
        """A key of everything, besides the scene, that the result depends on."""

    @abstractmethod
    def compute(self, progress: Progress) -> Any:
        """Returns the result as a JSON value."""

    @property
    def key(self) -> str:
        return key_of(self.name, self.scene.content_key, self.source)

    def read(self) -> tuple[Finding | None, bool]:
        """Returns the stored result or error, if any, and whether a job is computing it."""
        # The job is read first because it ends only after it has stored the result.
        jobs = self.run.project.jobs.filter(kind=self.name, arguments=self._job_arguments)
        is_pending = jobs.filter(state__in=Job.ACTIVE).exists()
        return self.stored(), is_pending

    def stored(self) -> Finding | None:
        return self.scene.findings.filter(key=self.key).first()

    @transaction.atomic
    def request(self) -> Job:
        """Queues the job, and deletes an earlier failure so that it is tried again."""
        self.scene.findings.filter(key=self.key).exclude(error="").delete()
        title = f"{self.name.capitalize()} of {self.run.label} on {self.scene.full_name}"
        return KINDS[self.name].start(self.run.project, title, **self._job_arguments)

    @classmethod
    def make(cls, progress: Progress, project: Project, run_id: int, scene_id: int) -> None:
        """Computes and stores the result or its error, unless one is stored already."""
        run = project.runs.filter(pk=run_id).first()
        scene = project.scenes.filter(pk=scene_id).first()
        if run and scene and not (result := cls.of(run, scene)).stored():
            result.compute_and_store(progress)

    def compute_and_store(self, progress: Progress) -> str:
        """Stores the result and returns "", or stores and returns its error."""
        try:
            value, cause = self.compute(progress), ""
        except (InputError, Fault) as error:
            value, cause = [], explain(error)
        Finding.record(self.scene, self.key, value, cause)
        return cause

    @property
    def _job_arguments(self) -> dict[str, int]:
        return {"run_id": self.run.pk, "scene_id": self.scene.pk}

    def _call(
        self, progress: Progress, function: Callable[..., Any], configuration: MethodConfiguration
    ) -> Any:
        """Runs one of the method's functions on the scene, in a subprocess."""
        inputs = self.scene.load_frame(), configuration.parameters, configuration.load_model()
        return run_in_subprocess(progress, function, *inputs)


@dataclass(frozen=True)
class Stages(SceneResult):
    """A method's intermediate pictures, stored as a list of [caption, file]."""

    name = "stages"

    configuration: MethodConfiguration

    @classmethod
    def of(cls, run: Run, scene: Scene) -> Self:
        output = Outputs(run.project, [run], [scene]).of(run).get(scene)
        if output and output.state == MapState.SEEN:
            raise InputError(f"{run.label} {output.absence} as {scene.full_name}.")
        if not (output and output.configuration and output.configuration.method.has_stages):
            raise InputError(f"{run.label} has no stages to show for {scene.full_name}.")
        return cls(run, scene, output.configuration)

    @property
    def source(self) -> str:
        return self.configuration.key

    def compute(self, progress: Progress) -> list[list[str]]:
        pictures = self._call(progress, self.configuration.method.stages, self.configuration)
        return [[caption, blobs.store_picture(pixels)] for caption, pixels in pictures.items()]


@dataclass(frozen=True)
class Objects(SceneResult):
    """The objects and scene type of the summary that the run's map, `picture`, cuts."""

    name = "objects"

    picture: str

    @classmethod
    def of(cls, run: Run, scene: Scene) -> Self:
        require_networks()
        return cls(run, scene, made_output(run, scene).picture)

    @property
    def source(self) -> str:
        return key_of(self.picture, description.version())

    def compute(self, progress: Progress) -> dict[str, Any]:
        scene = self.scene
        inputs = scene.load_frame(), load_map(self.picture, scene), scene.has_metric_depth
        return run_in_subprocess(progress, description.describe_map, *inputs)


@dataclass(frozen=True)
class Boxes(SceneResult):
    """The oriented 3D boxes by which a method itself measures its segments."""

    name = "boxes"

    configuration: MethodConfiguration

    @classmethod
    def of(cls, run: Run, scene: Scene) -> Self:
        configuration = made_output(run, scene).configuration
        if not (configuration and configuration.method.has_boxes):
            raise InputError(f"{run.label} has no boxes of its own.")
        return cls(run, scene, configuration)

    @property
    def source(self) -> str:
        return self.configuration.key

    def compute(self, progress: Progress) -> list[dict[str, object]]:
        return [
            {"name": named.name, "is_kept": named.is_kept, "share": named.share}
            | {name: part.round(5).tolist() for name, part in vars(named.box).items()}
            for named in self._call(progress, self.configuration.method.boxes, self.configuration)
        ]


@job_handler(Stages.name, "inspection", is_automatic=True)
def make_stages(progress: Progress, project: Project, run_id: int, scene_id: int) -> None:
    Stages.make(progress, project, run_id, scene_id)


@job_handler(Objects.name, "inspection", is_automatic=True)
def make_objects(progress: Progress, project: Project, run_id: int, scene_id: int) -> None:
    Objects.make(progress, project, run_id, scene_id)


@job_handler(Boxes.name, "inspection", is_automatic=True)
def make_boxes(progress: Progress, project: Project, run_id: int, scene_id: int) -> None:
    Boxes.make(progress, project, run_id, scene_id)
