"""The Files page, with every download and the import of answers."""

from collections import Counter

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.utils.http import urlencode

from annotation.core.access import fetch
from annotation.core.pages import project_page
from annotation.imports.answers.api import CheckAnswersSerializer, ImportAnswersSerializer
from annotation.imports.answers.importer import ANSWERS, import_upload
from annotation.models import Job, MarkingStudy, Project, RatingStudy
from annotation.scenes.filters import filter_in
from annotation.studies.rating.export import VOTE_FORMATS
from evaluation.dashboard.page import explains_choices
from evaluation.exports.benchmark import TRUTH_CONTENTS
from evaluation.exports.maps import RUN_CONTENTS
from evaluation.inspection.objects import find_objects
from evaluation.results.truth_sources import TruthSource, truth_sources
from pipeline.formats.answers import FORMATS


def _counts(source: TruthSource, selected: set[int]) -> Counter[str]:
    """Counts the selected scenes' ground truth by its state, and as "waiting" if it has no mask."""
    rows = source.truths.order_by().values_list("scene", "state", "mask")
    own = [(state, mask) for scene, state, mask in rows if scene in selected]
    return Counter(state for state, _ in own) + Counter(waiting=sum(not mask for _, mask in own))


@explains_choices
def files(request: HttpRequest, pk: int) -> HttpResponse:
    project, scenes = fetch(Project, request, pk), filter_in(request.GET)
    scenes.require_known(project)
    selected = set(scenes.select(project.scenes.order_by()))
    marking = MarkingStudy.objects.filter(project=project).order_by("-id")
    rating = RatingStudy.objects.filter(project=project).order_by("-id")
    truths = [(source, _counts(source, selected)) for source in truth_sources(project)]
    searches = project.jobs.filter(kind=find_objects.name, state=Job.State.DONE)
    return project_page(
        request,
        "exports/files.html",
        project,
        section="files",
        has_scenes=project.scenes.exists(),
        scene_query=urlencode(scenes.query, doseq=True),
        is_none_selected=not selected,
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
        runs_with_objects=set(searches.values_list("arguments__run_id", flat=True)),
        formats=FORMATS,
        vote_formats=VOTE_FORMATS,
        truth_contents=TRUTH_CONTENTS,
        run_contents=RUN_CONTENTS,
    )
