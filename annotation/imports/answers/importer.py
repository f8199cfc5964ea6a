"""Imports answers from an upload: a preview first, and then all of them, or none."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from django.db import transaction

from annotation.imports import uploads
from annotation.imports.answers.plan import (
    MOST_ANNOTATORS,
    chosen_study,
    make_plan,
    people_per_scene,
    read_folder,
)
from annotation.imports.answers.preview import preview_of
from annotation.imports.answers.saving import store
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.models import Job, Marking, MarkingStudy, Project, Study, Upload
from annotation.studies.marking.exported_settings import Settings
from pipeline.errors import InputError
from pipeline.formats.answers.scan import Options, Scan
from pipeline.formats.archive import bare_name
from pipeline.formats.folders import some_of


@dataclass(frozen=True)
class Decisions:
    """What the files leave open; and, from `name` on, the settings of a new study."""

    blank: Literal["nothing", "skip"] | None = None
    skip_unknown: bool = False
    name: str = ""
    question: str | None = None
    annotators: int | None = None
    min_votes: int | None = None

    def require_complete(self, blank: int, unknown: list[str]) -> None:
        if blank and not self.blank:
            raise InputError(
                f"The files list {blank:,} picture{'s' * (blank > 1)} without shapes. Say whether "
                'that means "nothing stands out" (--blank nothing) or no answer (--blank skip).'
            )
        if unknown and not self.skip_unknown:
            raise InputError(
                f"These pictures are no scenes of the project: {some_of(unknown, 3)}. "
                "Add them, or leave their answers out (--skip-unknown)."
            )

    def new_study(self, project: Project, most_people: int, exported: Settings) -> MarkingStudy:
        """Closed, since nobody is invited to it.

        What is not decided here is as in the `exported` study, or else every answer counts.
        """
        given = {name: getattr(self, name) for name in ("question", "annotators", "min_votes")}
        settings = exported | {name: value for name, value in given.items() if value}
        if self.min_votes:
            settings["consensus"] = MarkingStudy.Consensus.VOTE
        settings.setdefault("annotators", min(most_people, MOST_ANNOTATORS))
        settings.setdefault("min_votes", min(2, settings["annotators"]))
        study = MarkingStudy(
            project=project,
            kind=Study.Kind.MARKING,
            name=self.name or "Imported answers",
            state=Study.State.CLOSED,
            **settings,
        )
        study.check_settings()
        return study


def start_check(upload: Upload, study_id: int | None, options: Options) -> Job:
    uploads.require_purpose(upload, Upload.Purpose.ANSWERS)
    chosen_study(upload.project, study_id)
    title = "Check the answers"
    return uploads.start_reading(
        upload, check_upload, title, study_id=study_id, options=asdict(options)
    )


@job_handler("check-answers", "heavy")
def check_upload(
    progress: Progress, project: Project, upload_id: int, study_id: int | None, options: dict
) -> None:
    scan = _scan(progress, project.uploads.get(pk=upload_id), options)
    preview = preview_of(make_plan(progress, project, scan, study_id))
    Upload.objects.filter(pk=upload_id).update(preview=preview)


@transaction.atomic
def start_import(upload: Upload, decisions: Decisions) -> Job:
    upload.refresh_from_db()
    if upload.purpose != Upload.Purpose.ANSWERS or not (upload.preview and upload.job):
        raise InputError("These answers have not been checked yet.")
    preview = upload.preview
    decisions.require_complete(preview["blank"], preview["unknown"])
    if decisions.annotators and not preview["study"]:
        # Refuses them at once. A preview made by 0.2.0 has no settings.
        decisions.new_study(upload.project, decisions.annotators, preview.get("settings", {}))
    return uploads.start_reading(
        upload,
        import_upload,
        "Import the answers",
        study_id=preview["study"],
        options=upload.job.arguments["options"],
        decisions=asdict(decisions),
    )


@job_handler("import-answers", "heavy")
def import_upload(
    progress: Progress,
    project: Project,
    upload_id: int,
    study_id: int | None,
    options: dict,
    decisions: dict[str, Any],
) -> str:
    upload = project.uploads.filter(pk=upload_id).first()
    if upload is None:  # an earlier attempt got as far as clearing it away
        return "The answers were imported."
    scan = _scan(progress, upload, options)
    message = import_answers(progress, project, scan, study_id, Decisions(**decisions))
    uploads.discard(upload)
    return message


def _scan(progress: Progress, upload: Upload, options: dict) -> Scan:
    with uploads.as_folder(upload, progress) as folder:
        name = bare_name(upload.name)
        return read_folder(progress, upload.project, folder, name, Options(**options))


def import_answers(
    progress: Progress, project: Project, scan: Scan, study_id: int | None, decisions: Decisions
) -> str:
    # Comparing takes long, and so is done outside the transaction; again, if another import came.
    while True:
        state = _imported_so_far(project)
        plan = make_plan(progress, project, scan, study_id)
        blank = sum(found.is_blank for found in plan.new)
        decisions.require_complete(blank, sorted(scan.unknown))
        new = [found for found in plan.new if decisions.blank == "nothing" or not found.is_blank]
        if not new:
            there = f"{plan.study.name} has these already" if plan.study else "there are none"
            return f"No answers were added: {there}."
        most_people = max(people_per_scene(new).values())
        study = plan.study or decisions.new_study(project, most_people, scan.study_settings)
        by_key = {found.key: found for found in new}
        with transaction.atomic():
            if _imported_so_far(project) == state:
                return store(plan, study, by_key)


def _imported_so_far(project: Project) -> tuple[int, object]:
    imported = Marking.objects.filter(scene__project=project, participant__is_imported=True)
    return imported.count(), imported.values_list("id").last()
