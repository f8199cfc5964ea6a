from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from annotation.core.scratch import draft_of
from annotation.jobs.progress import Progress
from annotation.models import MarkingStudy, Project, RatingStudy
from annotation.scenes.filters import DETAILS, FILTER_FIELDS, filter_in
from annotation.studies.marking.export import export_markings
from annotation.studies.rating.export import export_votes
from evaluation.exports.benchmark import export_truth
from evaluation.exports.maps import RUN_CONTENTS, export_run
from evaluation.exports.objects import export_objects
from evaluation.inspection.objects import find_objects
from evaluation.results.truth_sources import truth_sources
from pipeline.errors import InputError
from pipeline.formats.answers import FORMATS
from pipeline.formats.packing import Download, pieces_of
from saliency_web.management.choosing import add_project_options, choose, chosen_project
from saliency_web.management.plain_command import PlainCommand

OF_TRUTH = {
    "benchmark": "benchmark", "truth": "masks",
    "truth-summaries": "summaries", "truth-clouds": "clouds",
}  # fmt: skip
OF_VOTES = {"votes": "csv", "sureal": "sureal", "pointings": "pointings", "rated": "pictures"}
OF_RUNS = [*RUN_CONTENTS, "objects"]
# The exports that each option applies to.
APPLIES_TO = {
    "study": [*OF_TRUTH, *FORMATS, *OF_VOTES],
    "run": OF_RUNS,
    "everything": [*FORMATS, "votes", "pointings", "rated"],
    "identities": [*FORMATS, *OF_VOTES],
    "pictures": [*FORMATS],
    "provisional": [*OF_TRUTH],
    "share": ["summaries", "clouds"],
}


class Command(PlainCommand):
    help = "Writes a project's ground truth, outlines, votes, maps or objects for other tools."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("what", choices=[*OF_TRUTH, *FORMATS, *OF_VOTES, *OF_RUNS])
        parser.add_argument("--out", type=Path, required=True, help="a new folder, ZIP or file")
        add_project_options(parser)
        parser.add_argument("--study", help='its name, or "Imported masks" (default: the only one)')
        parser.add_argument("--run", help="its name (default: the only one)")
        parser.add_argument("--everything", action="store_true", help="also what does not count")
        parser.add_argument("--pictures", action="store_true", help="add the scenes to outlines")
        parser.add_argument(
            "--identities", action="store_true", help="people's labels in place of pseudonyms"
        )
        parser.add_argument(
            "--provisional", action="store_true", help="that ground truth instead of the complete"
        )
        parser.add_argument(
            "--share", type=float, help="keep this share of each map, not its adaptive threshold"
        )
        scenes = parser.add_argument_group("scene filter (default: all scenes)")
        for name, noun in DETAILS.items():
            about = f"only scenes with this {noun}; may be repeated"
            scenes.add_argument(f"--{noun}", dest=name, action="append", metavar="NAME", help=about)
        scenes.add_argument("--search", metavar="WORDS", help="in a scene's name or details")
        scenes.add_argument("--sample", type=int, metavar="N", help="this many scenes at random")
        scenes.add_argument("--sample-seed", type=int, metavar="SEED", help="(default: 0)")

    def handle(self, *args: Any, **options: Any) -> None:
        out, what = options["out"], options["what"]
        for name, exports in APPLIES_TO.items():
            if options[name] is not None and options[name] is not False and what not in exports:
                raise InputError(f"--{name} does not apply to {what}, only to {', '.join(exports)}")
        if out.is_file() or (out.is_dir() and any(out.iterdir())):
            raise InputError(f"{out} is there already: old files could pass for this export's")
        download = _download(chosen_project(options, edit=options["identities"]), options)
        # It gets its name only when it is whole.
        out.resolve().parent.mkdir(parents=True, exist_ok=True)
        with draft_of(out.resolve()) as partial:
            if download.is_archive and out.suffix.casefold() != ".zip":
                for path, content in tqdm(download.files, unit="file", disable=None):
                    _write(partial / path, pieces_of(content))
            else:
                _write(partial, download.chunks())
                out = out / download.name if out.is_dir() else out
            partial.replace(out.resolve())
        self.stdout.write(f"Wrote {Path(download.name).stem} to {out}")


def _download(project: Project, options: dict[str, Any]) -> Download:
    what, study = options["what"], options["study"]
    scenes = filter_in({n: options[n] for n in FILTER_FIELDS if options.get(n) is not None})
    of_answers = {name: options[name] for name in ("everything", "identities")}
    if what in OF_TRUTH:
        source = choose(truth_sources(project), study, "ground truth", "study")
        state = "provisional" if options["provisional"] else "complete"
        return export_truth(source, OF_TRUTH[what], state, scenes)
    if what in FORMATS:
        studies = MarkingStudy.objects.filter(project=project)
        marking = choose(studies, study, "marking study", "study")
        return export_markings(
            marking, what, pictures=options["pictures"], scenes=scenes, **of_answers
        )
    if what in OF_VOTES:
        rating = choose(RatingStudy.objects.filter(project=project), study, "rating study", "study")
        return export_votes(rating, OF_VOTES[what], scenes=scenes, **of_answers)
    run, share = choose(project.runs.all(), options["run"], "run"), options["share"]
    if what == "objects":
        find_objects(Progress(), project, run.pk, scenes.require(project) if scenes else None)
        return export_objects(run, scenes)
    if share is None:
        return export_run(run, what, scenes=scenes)
    if not 0 < share <= 1:
        raise InputError("--share must be above 0 and at most 1")
    return export_run(run, what, "equal-area", share, scenes)


def _write(path: Path, pieces: Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(pieces)
