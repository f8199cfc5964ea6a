import json
import shutil
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from annotation.core import scratch
from annotation.imports.answers.importer import Decisions, import_answers
from annotation.imports.answers.plan import MOST_ANNOTATORS, make_plan, read_folder
from annotation.imports.answers.preview import AnswersPreview, build_preview
from annotation.jobs.progress import Progress
from annotation.models import MarkingStudy, Project
from annotation.studies.marking.ground_truth import rasterise_missing
from annotation.studies.participants.identities import mentions
from pipeline.errors import InputError
from pipeline.formats.answers.scan import Options, Scan
from pipeline.formats.archive import bare_name, is_archive, unpack_named
from pipeline.formats.folders import some_of
from pipeline.formats.packing import distinct
from pipeline.formats.problems import file_errors
from saliency_web.management.choosing import add_project_options, choose, chosen_project
from saliency_web.management.plain_command import PlainCommand
from saliency_web.management.scene_options import add_mask_option, name_of_source
from saliency_web.storage.locks import files_in_use


class Command(PlainCommand):
    help = (
        "Adds outlines from labelme, COCO, CVAT, VIA, Label Studio or mask folders to a marking "
        "study: all of them, or none."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("sources", type=Path, nargs="+", metavar="PATH", help="file or folder")
        add_project_options(parser)
        parser.add_argument("--study", help="its name; made if new (default: the first path's)")
        parser.add_argument("--annotator", default="", metavar="NAME", help="who drew all of it")
        parser.add_argument(
            "--by-place", action="store_true", help="name people after their file or folder"
        )
        parser.add_argument("--skip-label", action="append", default=[], metavar="LABEL")
        parser.add_argument(
            "--blank", choices=["nothing", "skip"], help="what a picture without shapes means"
        )
        parser.add_argument(
            "--skip-unknown", action="store_true", help="leave out pictures that are no scenes"
        )
        parser.add_argument(
            "--question", choices=MarkingStudy.Question.values, help="of a new study"
        )
        parser.add_argument("--annotators", type=int, metavar="N", help="of a new study")
        parser.add_argument("--min-votes", type=int, metavar="K", help="of a new study")
        parser.add_argument(
            "--skip-bad", action="store_true", help="leave out shapes and files with problems"
        )
        add_mask_option(parser)
        parser.add_argument("--dry-run", action="store_true", help="check, and store nothing")
        parser.add_argument("--json", action="store_true", help="print the preview as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        counts = options["annotators"], options["min_votes"]
        if any(count is not None and not 1 <= count <= MOST_ANNOTATORS for count in counts):
            raise InputError(f"--annotators and --min-votes must be from 1 to {MOST_ANNOTATORS}")
        project, progress = chosen_project(options, edit=True), Progress()
        stem = name_of_source(options["sources"][0])
        name = (options["study"] or "").strip()[:100]
        named = MarkingStudy.objects.filter(project=project, name=name)
        study_id = choose(named, name, "study").pk if options["study"] and named else None
        for option in ("question", "annotators", "min_votes"):
            if study_id and options[option]:
                raise InputError(
                    f"--{option.replace('_', '-')} is for a new study, and {name} exists: "
                    "change that in its settings"
                )
        if options["annotator"] and options["by_place"]:
            raise InputError("give --annotator or --by-place, not both")
        reading = Options(
            options["annotator"],
            options["by_place"],
            options["skip_label"],
            options["skip_bad"],
            options["masks"],
        )
        question = options["question"]
        decisions = Decisions(options["blank"], options["skip_unknown"], name, question, *counts)
        try:
            with _as_folder(options["sources"]) as folder:
                scan = read_folder(progress, project, folder, stem, reading)
            if not options["study"]:
                decisions = replace(decisions, name=_study_name(project, options["sources"], scan))
            preview = build_preview(make_plan(progress, project, scan, study_id))
            self.stdout.write(_as_json(preview) if options["json"] else _in_words(preview))
            if options["dry_run"]:
                return
            outcome = import_answers(progress, project, scan, study_id, decisions)
        except InputError as error:
            listed = some_of(progress.problems, 3, "; ")
            raise InputError(f"{error} {listed}".strip()) from None
        with files_in_use():
            # So that `export` can follow without a worker.
            rasterise_missing(progress, project)
        (self.stderr if options["json"] else self.stdout).write(outcome)


def _study_name(project: Project, sources: list[Path], scan: Scan) -> str:
    """That of a folder with several people's work. Any other source may be named after a person."""
    name, people = name_of_source(sources[0]).strip()[:100], {f.person for f in scan.answers}
    if len(sources) == 1 and len(people) > 1 and not mentions(name, people):
        return name
    names = dict(project.studies.values_list("id", "name")) | {0: "Imported answers"}
    return distinct(names, tidy=str)[0]


@contextmanager
def _as_folder(sources: list[Path]) -> Iterator[Path]:
    """Each source under its own name, which may be all that tells whose work it is."""
    if missing := [source for source in sources if not source.exists()]:
        raise InputError(f"{missing[0]}: there is no such file or folder")
    if len(sources) == 1 and sources[0].is_dir():
        yield sources[0]
        return
    with tempfile.TemporaryDirectory(dir=scratch.own_folder()) as name:
        places = [source.resolve() for source in sources]
        depth = 1
        while len({place.parts[-depth:] for place in places}) < len(set(places)):
            depth += 1
        for source in dict.fromkeys(places):
            target = Path(name, *source.parts[1:][-depth:])
            is_packed = source.is_file() and is_archive(source.name)
            target = target.with_name(bare_name(source.name)) if is_packed else target
            target.parent.mkdir(parents=True, exist_ok=True)
            with file_errors(source):
                if target.exists():  # unpacking there would write through the link to a folder
                    raise InputError(f"another path is also called {target.name}: give only one")
                if is_packed:
                    unpack_named(source.name, source, target)
                elif source.is_dir():
                    target.symlink_to(source)
                else:
                    shutil.copyfile(source, target)
        yield Path(name)


def _as_json(preview: AnswersPreview) -> str:
    return json.dumps({key: value for key, value in asdict(preview).items() if key != "samples"})


def _in_words(preview: AnswersPreview) -> str:
    people = [
        f"{person.name}: {person.answers} answers ({person.new} new), {person.regions} regions, "
        f"{person.nothing} with nothing standing out"
        + (f", {person.blank} pictures without shapes" if person.blank else "")
        for person in preview.people
    ]
    labels = [f"{entry['label']} ({entry['shapes']})" for entry in preview.labels]
    lists = {"Format": preview.formats, "Labels": labels, "No scenes": preview.unknown}
    facts = [f"{title}: {some_of(names, 20)}" for title, names in lists.items() if names]
    return "\n".join([*facts, *people, *preview.notes])
