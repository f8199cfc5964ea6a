"""Previews an upload of answers, and adds them to a marking study: all of them, or none."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from django.db import transaction
from django.template.defaultfilters import pluralize

from annotation.imports import uploads
from annotation.imports.answers.plan import (
    MOST_ANNOTATORS,
    chosen_study,
    make_plan,
    people_per_scene,
    read_folder,
)
from annotation.imports.answers.preview import AnswersPreview, build_preview
from annotation.imports.answers.saving import store
from annotation.imports.importer import Importer
from annotation.jobs.progress import Progress
from annotation.models import Job, Marking, MarkingStudy, Project, Study, Upload
from annotation.studies.marking.exported_settings import Settings
from pipeline.errors import InputError
from pipeline.formats.answers.scan import Options, Scan
from pipeline.formats.archive import bare_name
from pipeline.formats.folders import some_of

ANSWERS = Importer(
    Upload.Purpose.ANSWERS,
    Options,
    AnswersPreview,
    no_preview="These answers have not been checked yet.",
)


@dataclass(frozen=True)
class Decisions:
    """What the researcher chooses on accepting a preview.

    `blank` says what a picture without shapes means, and `skip_unknown` leaves out answers to
    pictures that are not scenes. The other fields are the settings of a new study.
    """

    blank: Literal["nothing", "skip"] | None = None
    skip_unknown: bool = False
    name: str = ""
    question: str | None = None
    annotators: int | None = None
    min_votes: int | None = None

    def require_complete(self, blank: int, unknown: list[str]) -> None:
        """Refuses the import while blank or unknown pictures still need a decision."""
        if blank and not self.blank:
            raise InputError(
                f"The files list {blank:,} picture{pluralize(blank)} without shapes. Say whether "
                'that means "nothing stands out" (--blank nothing) or no answer (--blank skip).'
            )
        if unknown and not self.skip_unknown:
            raise InputError(
                f"These pictures are no scenes of the project: {some_of(unknown, 3)}. "
                "Add them, or leave their answers out (--skip-unknown)."
            )

    def new_study(self, project: Project, most_people: int, exported: Settings) -> MarkingStudy:
        """Returns an unsaved study for the answers. It is closed, since nobody is invited to it.

        Settings that are not decided here come from the study that the files were `exported`
        from. If there is none, every answer counts.
        """
        chosen = {name: getattr(self, name) for name in ("question", "annotators", "min_votes")}
        settings = exported | {name: value for name, value in chosen.items() if value}
        if self.question:
            settings.pop("own_question", None)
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


def start_preview(upload: Upload, study_id: int | None, options: Options) -> Job:
    chosen_study(upload.project, study_id)
    title = "Check the answers"
    return ANSWERS.start_preview(upload, preview_upload, title, options, study_id=study_id)


@ANSWERS.preview_job("check-answers", "heavy")
def preview_upload(
    progress: Progress, upload: Upload, options: Options, study_id: int | None
) -> AnswersPreview:
    scan = _scan(progress, upload, options)
    return build_preview(make_plan(progress, upload.project, scan, study_id))


@transaction.atomic
def accept_preview(upload: Upload, decisions: Decisions) -> Job:
    """Starts importing what the upload's preview shows."""
    preview, options = ANSWERS.preview_to_accept(upload), ANSWERS.options_of(upload)
    if options is None:
        raise InputError(ANSWERS.no_preview)
    decisions.require_complete(preview.blank, preview.unknown)
    if decisions.annotators and not preview.study:
        # Refuses invalid settings now, and not only in the job.
        decisions.new_study(upload.project, decisions.annotators, preview.settings)
    return ANSWERS.start_job(
        upload,
        import_upload,
        "Import the answers",
        options,
        study_id=preview.study,
        decisions=asdict(decisions),
    )


@ANSWERS.import_job("import-answers", "heavy")
def import_upload(
    progress: Progress,
    upload: Upload,
    options: Options,
    study_id: int | None,
    decisions: dict[str, Any],
) -> str:
    scan = _scan(progress, upload, options)
    return import_answers(progress, upload.project, scan, study_id, Decisions(**decisions))


def _scan(progress: Progress, upload: Upload, options: Options) -> Scan:
    with uploads.as_folder(upload, progress) as folder:
        return read_folder(progress, upload.project, folder, bare_name(upload.name), options)


def import_answers(
    progress: Progress, project: Project, scan: Scan, study_id: int | None, decisions: Decisions
) -> str:
    """Stores the answers that the study does not have yet, and returns a summary."""
    # Planning is slow, so it stays outside the transaction, and is repeated if another import
    # has stored answers meanwhile.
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
    """Returns a value that changes whenever the project's imported answers do."""
    imported = Marking.objects.filter(scene__project=project, participant__is_imported=True)
    return imported.count(), imported.values_list("id").last()
