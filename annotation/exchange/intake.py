"""Imports answers from an upload: a preview first, and then all of them, or none."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from django.db import transaction
from django.utils import timezone

from annotation import uploads
from annotation.exchange.names import SIMULATED
from annotation.exchange.plan import (
    MOST_ANNOTATORS,
    Plan,
    chosen_study,
    in_natural_order,
    make_plan,
    people_per_scene,
    read_folder,
)
from annotation.exchange.preview import preview_of
from annotation.jobs.kinds import JobKind
from annotation.jobs.progress import Progress
from annotation.models import Job, Marking, MarkingStudy, Project, Study, Upload
from annotation.truth import refresh_truth
from pipeline.errors import InputError
from pipeline.formats.answers.survey import Found, Options, Survey
from pipeline.formats.folders import some_of

CHECK = JobKind("check-answers", "annotation.exchange.intake.check_upload", "heavy")
IMPORT = JobKind("import-answers", "annotation.exchange.intake.import_upload", "heavy")
ROWS_AT_ONCE = 200


@dataclass(frozen=True)
class Decisions:
    """What the files leave open; and, from `name` on, the settings of a new study."""

    blank: Literal["nothing", "skip"] | None = None
    skip_unknown: bool = False
    name: str = ""
    question: str = MarkingStudy.Question.ATTRACTS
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

    def new_study(self, project: Project, most_people: int) -> MarkingStudy:
        """Closed, since nobody is invited to it. By default every answer counts."""
        annotators = self.annotators or min(most_people, MOST_ANNOTATORS)
        study = MarkingStudy(
            project=project,
            kind=Study.Kind.MARKING,
            name=self.name or "Imported answers",
            state=Study.State.CLOSED,
            question=self.question,
            annotators=annotators,
            min_votes=self.min_votes or min(2, annotators),
        )
        study.check_settings()
        return study


def start_check(upload: Upload, study_id: int | None, options: Options) -> Job:
    if upload.purpose != Upload.Purpose.ANSWERS:
        raise InputError(f"{upload.name} was not sent as answers.")
    chosen_study(upload.project, study_id)
    title = f"Check the answers in {upload.name}"
    return uploads.start_reading(upload, CHECK, title, study_id=study_id, options=asdict(options))


def check_upload(
    progress: Progress, project: Project, upload_id: int, study_id: int | None, options: dict
) -> None:
    survey = _survey(progress, project.uploads.get(pk=upload_id), options)
    preview = preview_of(make_plan(progress, project, survey, study_id))
    Upload.objects.filter(pk=upload_id).update(preview=preview)


@transaction.atomic
def start_import(upload: Upload, decisions: Decisions) -> Job:
    upload.refresh_from_db()
    if upload.purpose != Upload.Purpose.ANSWERS or not (upload.preview and upload.job):
        raise InputError("These answers have not been checked yet.")
    preview = upload.preview
    decisions.require_complete(preview["blank"], preview["unknown"])
    if decisions.annotators and not preview["study"]:
        decisions.new_study(upload.project, decisions.annotators)  # refuses them at once
    return uploads.start_reading(
        upload,
        IMPORT,
        f"Import the answers in {upload.name}",
        study_id=preview["study"],
        options=upload.job.arguments["options"],
        decisions=asdict(decisions),
    )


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
    survey = _survey(progress, upload, options)
    message = import_answers(progress, project, survey, study_id, Decisions(**decisions))
    uploads.discard(upload)
    return message


def _survey(progress: Progress, upload: Upload, options: dict) -> Survey:
    with uploads.as_folder(upload, progress) as folder:
        name = Path(upload.name).stem
        return read_folder(progress, upload.project, folder, name, Options(**options))


def import_answers(
    progress: Progress, project: Project, survey: Survey, study_id: int | None, decisions: Decisions
) -> str:
    # Comparing takes long, and so is done outside the transaction; again, if another import came.
    while True:
        state = _imported_so_far(project)
        plan = make_plan(progress, project, survey, study_id)
        blank = sum(found.is_blank for found in plan.new)
        decisions.require_complete(blank, sorted(survey.unknown))
        new = [found for found in plan.new if decisions.blank == "nothing" or not found.is_blank]
        if not new:
            there = f"{plan.study.name} has these already" if plan.study else "there are none"
            return f"No answers were added: {there}."
        with transaction.atomic():
            if _imported_so_far(project) == state:
                return _store(plan, new, decisions)


def _imported_so_far(project: Project) -> tuple[int, object]:
    imported = Marking.objects.filter(scene__project=project, participant__is_imported=True)
    return imported.count(), imported.values_list("id").last()


def _store(plan: Plan, new: list[Found], decisions: Decisions) -> str:
    study = plan.study
    if study is None:
        study = decisions.new_study(plan.project, max(people_per_scene(new).values()))
        most_regions = max(found.region_count for found in new)
        study.max_regions = min(max(study.max_regions, most_regions), 100)
        study.save()
    names = in_natural_order(list({found.person for found in new}))
    for name in names:
        if name not in plan.people:
            plan.people[name] = study.participants.create(
                label=name,
                is_imported=True,
                is_simulated=bool(SIMULATED.match(name)),
                started=timezone.now(),
                has_finished=True,
            )
    for start in range(0, len(new), ROWS_AT_ONCE):
        Marking.objects.bulk_create(
            Marking(
                participant=plan.people[found.person],
                scene_id=plan.scene_ids[found.scene],
                key=found.key,
                regions=found.regions,
                seconds=found.seconds,
            )
            for found in new[start : start + ROWS_AT_ONCE]
        )
    refresh_truth(study.pk)
    who = names[0] if len(names) == 1 else f"{len(names)} people"
    return f"Added {len(new):,} answer{'s' * (len(new) > 1)} by {who} to {study.name}."
