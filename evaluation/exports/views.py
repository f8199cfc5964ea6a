"""The Files page, with every download and the import of answers."""

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse

from annotation.core.access import fetch
from annotation.core.pages import project_page
from annotation.imports.answers.api import CheckAnswersSerializer, ImportAnswersSerializer
from annotation.imports.answers.importer import ANSWERS, import_upload
from annotation.models import GroundTruth, Job, MarkingStudy, Project, RatingStudy
from annotation.studies.rating.export import VOTE_FORMATS
from evaluation.exports.benchmark import TRUTH_CONTENTS
from evaluation.exports.maps import RUN_CONTENTS
from evaluation.results.truth_sources import truth_sources
from pipeline.formats.answers import FORMATS


def files(request: HttpRequest, pk: int) -> HttpResponse:
    project = fetch(Project, request, pk)
    marking = MarkingStudy.objects.filter(project=project).order_by("-id")
    rating = RatingStudy.objects.filter(project=project).order_by("-id")
    counts = {
        "complete": Count("id", filter=Q(state=GroundTruth.State.COMPLETE)),
        "provisional": Count("id", filter=Q(state=GroundTruth.State.PROVISIONAL)),
        "waiting": Count("id", filter=Q(mask="")),
    }
    truths = [(source, source.truths.aggregate(**counts)) for source in truth_sources(project)]
    return project_page(
        request,
        "exports/files.html",
        project,
        section="files",
        has_scenes=project.scenes.exists(),
        uploads=ANSWERS.waiting(project),
        last_import=project.jobs.filter(kind=import_upload.name, state=Job.State.DONE).first(),
        check_form=CheckAnswersSerializer(),
        accept_form=ImportAnswersSerializer(),
        marking_studies=marking.annotate(answer_count=Count("participants__markings")),
        rating_studies=rating.annotate(answer_count=Count("participants__votes")),
        truths=[
            (source, count) for source, count in truths if count["complete"] or count["provisional"]
        ],
        runs=project.runs.all(),
        formats=FORMATS,
        vote_formats=VOTE_FORMATS,
        truth_contents=TRUTH_CONTENTS,
        run_contents=RUN_CONTENTS,
    )
