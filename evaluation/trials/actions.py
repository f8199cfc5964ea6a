"""Starting, changing and deleting trials, and the job that summarises one with a method."""

import time
from collections.abc import Mapping
from typing import Any

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import receiver
from django.utils import timezone

from annotation.core.keys import key_of
from annotation.imports import uploads
from annotation.jobs.kinds import job_handler, retry_job
from annotation.jobs.progress import Progress, run_in_subprocess
from annotation.jobs.recovery import recovered
from annotation.models import Job, Project, Upload
from annotation.projects.deletion import delete_project
from evaluation.models import Trial
from evaluation.models.trials import LIFETIME
from evaluation.trials import reading
from pipeline.errors import InputError
from pipeline.formats.pictures import MAX_FILE_BYTES, encode_png
from pipeline.formats.scenes import BadFile, LoadedScene
from pipeline.methods.method import Method
from pipeline.methods.registry import method_named
from pipeline.summarising import DEFAULT_METHOD, require_networks
from pipeline.summarising.description import describe_method

PROJECT_NAME = ":trial"
SECONDS_BETWEEN_EXPIRIES = 60
_last_expiry = float("-inf")


def trials_of(user: Any) -> QuerySet[Trial]:
    """Returns the trials that the user may see: their own, until they expire."""
    return Trial.objects.filter(user=user, created__gt=timezone.now() - LIFETIME)


def start_trial(user: Any, picture: File, depth: File | None = None, **options: Any) -> Trial:
    """Stores the files, and queues their summary by the default method."""
    require_networks()
    given = {reading.PICTURE: picture} | ({reading.DEPTH: depth} if depth else {})
    for file in given.values():
        if file.size > MAX_FILE_BYTES:
            raise InputError(f"{file.name} is larger than {MAX_FILE_BYTES / 10**9:g} GB.")
    options = _checked(options, has_depth=bool(depth))
    with transaction.atomic():
        project = Project.objects.create(name=PROJECT_NAME)
        upload = project.uploads.create(name=PROJECT_NAME)
        trial = Trial.objects.create(
            user=user, project=project, name=picture.name or "", options=options
        )
    try:
        uploads.add_files(upload, [(f"{part}/{file.name}", file) for part, file in given.items()])
    except Exception:
        delete_trial(trial)
        raise
    request_summary(trial, DEFAULT_METHOD)
    return trial


def _checked(options: Mapping[str, Any], has_depth: bool) -> dict[str, Any]:
    """Returns the options that are set. Raises InputError for any that would be ignored."""
    stated = {name: value for name, value in options.items() if value not in (None, "")}
    if stated and not has_depth:
        raise InputError(f"There is no depth file, so {min(stated)} does not apply.")
    if 0 < len(stated.keys() & reading.CAMERA) < len(reading.CAMERA):
        raise InputError("Give all of the camera's fx, fy, cx and cy, or none of them.")
    if {"depth_scale", "near"} <= stated.keys():
        raise InputError(
            "Give the units of metric depth or what is near in relative depth, not both."
        )
    return stated


def has_depth_file(trial: Trial) -> bool:
    return trial.upload.files.filter(path__startswith=f"{reading.DEPTH}/").exists()


@transaction.atomic
def change_options(trial: Trial, **changes: Any) -> None:
    """Reads the files anew with these options, and makes each of its summaries again."""
    _reload(trial)
    options = _checked(trial.options | changes, has_depth_file(trial))
    if options == trial.options:
        return
    methods = list(jobs_of(trial))
    trial.project.jobs.all().delete()  # which stops the one that is running
    trial.options, trial.scene, trial.problem, trial.summaries = options, None, None, {}
    trial.save()
    for method in methods:
        _queue(trial, method)


def why_not(trial: Trial, method: Method) -> str:
    """Returns why the method cannot summarise the trial's picture, or "" if it can."""
    has_depth = trial.scene["depth_settings"] if trial.scene else has_depth_file(trial)
    if method.needs_depth and not has_depth:
        return f"{method.name} needs depth, and this picture has none."
    if not method.is_ready:
        return method.lacking or f"{method.name} needs its authors' weights: see the Methods page."
    return ""


@transaction.atomic
def request_summary(trial: Trial, method: str) -> Job:
    """Queues the method's summary, unless it is made or on its way. A failure is tried again."""
    _reload(trial)
    if cause := why_not(trial, method_named(method)):
        raise InputError(cause)
    if job := jobs_of(trial).get(method):
        if job.state == Job.State.FAILED:
            retry_job(job)
        return job
    return _queue(trial, method)


def _reload(trial: Trial) -> None:
    try:
        trial.refresh_from_db()
    except Trial.DoesNotExist:
        raise InputError("This picture has been deleted.") from None


def _queue(trial: Trial, method: str) -> Job:
    return summarise_trial.start(trial.project, f"Summarise with {method}", method=method)


def jobs_of(trial: Trial) -> dict[str, Job]:
    """Returns the job of each method that was asked for, the earliest first."""
    return {job.arguments["method"]: job for job in trial.project.jobs.order_by("id")}


def summaries_of(trial: Trial) -> dict[str, dict[str, Any]]:
    """Returns the state, error and description of each method that was asked for."""
    # The jobs are read first because one ends only after it has stored its summary.
    jobs = jobs_of(trial)
    _reload(trial)
    found: dict[str, dict[str, Any]] = {}
    for method, job in jobs.items():
        if made := trial.summaries.get(method):
            found[method] = made | {"state": "made"}
        elif job.state == Job.State.FAILED:
            found[method] = {"state": "failed", "error": job.message}
        else:
            found[method] = {"state": "waiting"}
    return found


def options_key(trial: Trial) -> str:
    return key_of(trial.options)[:16]


def file_path(trial: Trial, name: str) -> str:
    """Returns the path, within the trial's upload, of a file made with its present options."""
    return f"made/{options_key(trial)}/{name}"


def open_file(trial: Trial, name: str) -> File | None:
    row = trial.upload.files.filter(path=file_path(trial, name)).first()
    return default_storage.open(row.stored) if row else None


@job_handler("try", "inspection")
def summarise_trial(progress: Progress, project: Project, method: str) -> None:
    trial = Trial.objects.filter(project=project).first()
    if trial is None:  # deleted just as its job began
        return
    scene = read_files(progress, trial)
    if cause := why_not(trial, method_named(method)):
        raise InputError(cause)
    is_metric = scene.median_depth_m is not None
    described, picture, grey = run_in_subprocess(
        progress, describe_method, scene.frame, method, is_metric
    )
    _store(
        trial, {f"{method}-summary.png": encode_png(picture), f"{method}-map.png": encode_png(grey)}
    )
    with transaction.atomic():
        progress.wait()  # stops here if the options have changed
        trial.refresh_from_db()
        assert trial.scene
        trial.summaries[method] = described | {"seen_in_training": trial.scene["seen_in_training"]}
        trial.save(update_fields=["summaries"])


def read_files(progress: Progress, trial: Trial) -> LoadedScene:
    """Reads the trial's files, and the first time records what they hold or what is wrong."""
    try:
        scene = reading.read(trial)
    except Upload.DoesNotExist:
        raise InputError("This picture has been deleted.") from None
    except BadFile as bad:
        found, question = bad.problem, bad.problem.question
        trial.problem = {
            "file": found.file.partition("/")[2],
            "cause": question.cause if question else found.cause,
            "asks": [name.replace("scale", "depth_scale") for name in question.options]
            if question
            else [],
        }
        _save(progress, trial)
        raise InputError(f"{trial.problem['file']}: {trial.problem['cause']}") from None
    if trial.scene is None:
        _store(trial, reading.shown_files(scene))
        trial.scene, trial.problem = reading.details(scene), None
        _save(progress, trial)
    return scene


@transaction.atomic
def _save(progress: Progress, trial: Trial) -> None:
    progress.wait()  # stops here if the options have changed
    trial.save(update_fields=["scene", "problem"])


def _store(trial: Trial, files: dict[str, bytes]) -> None:
    # Not as blobs, which projects may share and which outlast their rows by a day.
    named = [(file_path(trial, name), ContentFile(content)) for name, content in files.items()]
    if upload := trial.project.uploads.first():
        uploads.add_files(upload, list(named))


def delete_trial(trial: Trial) -> None:
    """Deletes the trial with its files and jobs."""
    for project in Project.objects.filter(pk=trial.project_id):
        delete_project(project)


@receiver(recovered)
def delete_expired(**_: Any) -> None:
    """Deletes the expired trials, at most once a minute. `trials_of` hides them until then."""
    global _last_expiry
    if time.monotonic() - _last_expiry < SECONDS_BETWEEN_EXPIRIES:
        return
    _last_expiry = time.monotonic()
    for trial in Trial.objects.filter(created__lte=timezone.now() - LIFETIME).only("project"):
        delete_trial(trial)
