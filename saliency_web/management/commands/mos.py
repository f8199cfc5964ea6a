import json
from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pipeline.formats.problems import file_errors
from pipeline.formats.votes import read_votes
from pipeline.opinion.mos import mean_opinion
from saliency_web.management.plain_command import PlainCommand, add_column_option, chosen_columns


class Command(PlainCommand):
    help = "Prints each stimulus's mean opinion score, with its 95% half-width by Student's t."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "votes",
            type=Path,
            help="CSV or XLSX with stimulus, subject and score, or a column per viewer",
        )
        add_column_option(parser, "subject=Tester, or stimulus=SRC+HRC to join two")
        parser.add_argument(
            "--viewers",
            metavar="TITLES",
            help="a grid's columns of votes, such as Ann,Bo or FIRST..LAST",
        )
        parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        notes: list[str] = []
        with file_errors(options["votes"]):
            votes = read_votes(options["votes"], chosen_columns(options), options["viewers"], notes)
        for note in notes:
            self.stderr.write(note)
        scores: dict[str, list[float]] = {}
        for vote in votes:
            scores.setdefault(vote.stimulus, []).append(vote.score)
        opinions = {stimulus: mean_opinion(own) for stimulus, own in scores.items()}
        if options["json"]:
            rows = [{"stimulus": name, **asdict(opinion)} for name, opinion in opinions.items()]
            self.stdout.write(json.dumps({"stimuli": rows}))
            return
        width = max(map(len, ["stimulus", *opinions]))
        self.stdout.write(f"{'stimulus':<{width}} {'n':>5} {'mos':>6} {'ci95':>6}")
        for name, opinion in opinions.items():
            ci95 = "-" if opinion.ci95 is None else f"{opinion.ci95:.3f}"
            self.stdout.write(f"{name:<{width}} {opinion.n:>5} {opinion.mos:>6.3f} {ci95:>6}")
