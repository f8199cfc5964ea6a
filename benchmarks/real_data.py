"""The command line of a benchmark that needs real data."""

import argparse
import sys
from pathlib import Path

from tools.nyu import data_folder


def parse_with_data(parser: argparse.ArgumentParser, needed: str) -> argparse.Namespace:
    """Adds the argument `data` and parses. Exits if that folder lacks the data set `needed`."""
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="real data")
    options = parser.parse_args()
    if not (options.data / needed).is_dir():
        sys.exit(f"there is no {options.data / needed}: set SALIENCY_TEST_DATA")
    return options
