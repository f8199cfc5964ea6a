"""`mos` and `score --fixations` on files as they were published.

Expected values come with the files, or are worked out here with pandas and NumPy.
"""

import shlex
import shutil
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from PIL import Image

ON_SCREEN = "--screen 1920x1080 --placement fit"
TOBII = f"export.tsv --common {ON_SCREEN}"
TOBII_COLUMNS = (
    "--column 'scene=Presented Media name' --column 'x=Fixation point X' "
    "--column 'y=Fixation point Y' --column 'participant=Participant name' "
    "--column 'onset=Recording timestamp' --column 'duration=Gaze event duration'"
)
GAZEPOINT = f"'User 1_fixations.csv' {ON_SCREEN}"
GAZEPOINT_COLUMNS = "--column scene=MEDIA_NAME --column x=FPOGX --column y=FPOGY"
EYELINK = (
    "report.xls --column scene=unique_paragraph_id --column participant=participant_id "
    "--screen 2560x1440 --placement fit"
)


@pytest.fixture
def case(real_data, monkeypatch):
    return lambda name: monkeypatch.chdir(real_data / "real-files" / name)


@pytest.fixture
def score(run):
    return lambda line: run("score --maps maps --json --fixations", *shlex.split(line))


def nss(path, x, y):
    """Of the points that are on the map, whose x and y are shares of it."""
    grey = np.asarray(Image.open(path), float)
    x, y = np.asarray(x), np.asarray(y)
    is_on = (x >= 0) & (x < 1) & (y >= 0) & (y < 1)
    at = (y[is_on] * len(grey)).astype(int), (x[is_on] * grey.shape[1]).astype(int)
    return pytest.approx((grey[at].mean() - grey.mean()) / grey.std())


@pytest.mark.parametrize(
    ("name", "file", "means", "n", "note"),
    [
        ("grid-src-hrc-as-viewers", "votes.csv", [1.917, 1.792, 1.708, 1.917], 24, "SRC_id, HRC"),
        ("mos-vqeg-long", "votes.csv", [4.583, 1.917, 1.792], 24, "subject from 'Tester_id'"),
        ("mos-its4s-workbook", "votes.xlsx", [4.0, 3.741, 4.269, 4.556], 27, "Viewers (27)"),
        ("mos-sureal-headerless", "votes.csv", [4.684, 4.45, 4.5], 19, "There is no header"),
    ],
)
def test_published_votes_give_their_published_scores(case, run, name, file, means, n, note):
    case(name)
    ended = run(f"mos {file} --json")
    stimuli = ended.json()["stimuli"]
    assert [each["mos"] for each in stimuli[: len(means)]] == pytest.approx(means, abs=5e-4)
    assert stimuli[0]["n"] == n
    assert note in ended.err


def test_columns_of_votes_can_be_chosen(case, run):
    case("mos-vqeg-long")
    found = run("mos votes.csv --json --column stimulus=PVS_id").json()["stimuli"][0]
    assert (found["stimulus"], found["n"]) == ("1000.0", 24)
    assert "no column is called 'PVS'" in run("mos votes.csv --column stimulus=PVS").failure()
    case("grid-src-hrc-as-viewers")
    assert run("mos votes.csv --json --viewers 1001..1003").json()["stimuli"][0]["mos"] == 2


@pytest.mark.long
@pytest.mark.parametrize(("file", "votes"), [("wide.xlsx", 15_960), ("corner.xlsx", 2)])
def test_a_workbooks_empty_cells_take_no_memory(case, run, file, votes):
    case("sparse-workbooks")
    run("mos corner.xlsx")  # imports are not counted
    tracemalloc.start()
    stimuli, peak = run(f"mos {file} --json").json()["stimuli"], tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(each["n"] for each in stimuli) == votes
    assert peak < 20e6


@pytest.mark.parametrize(
    ("name", "line", "expected", "note"),
    [
        ("tobii-microseconds", f"{TOBII} {TOBII_COLUMNS}", 0.60504, "onsets as microseconds"),
        ("tobii-microseconds", TOBII, 0.60504, "x from 'Fixation point X'"),
        ("eyelink-utf16", EYELINK, 0.946063, "x from 'CURRENT_FIX_X'"),
        ("gazepoint", f"{GAZEPOINT} {GAZEPOINT_COLUMNS}", 0.993816, "shares of the screen"),
        ("gazepoint", GAZEPOINT, 0.993816, "Durations were read as seconds"),
        ("fixations-smaller-maps", "fix.csv --pictures rgb", 0.9108, ""),
    ],
)
def test_trackers_exports_give_the_right_nss(case, score, name, line, expected, note):
    case(name)
    ended = score(line)
    assert ended.json()["nss"] == pytest.approx(expected, abs=5e-5)
    assert note in ended.err


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("fixations-smaller-maps", "fix.csv", "are 640x480: give the scenes themselves with --pic"),
        ("osie-fixations-mat", "fixations.mat", "this is a MAT file"),
        ("tobii-studio-no-scene-column", "P62-Fixation-Data.tsv", "--screen"),
        ("smi-events", "events.txt", "--screen"),
    ],
)
def test_a_refusal_names_the_cause(case, score, name, line, cause):
    case(name)
    assert cause in score(line).failure()


def test_maps_larger_than_the_pictures_are_refused(real_data, tmp_path, monkeypatch, score):
    shutil.copy(real_data / "real-files/fixations-smaller-maps/fix.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "maps").mkdir()
    Image.new("L", (1200, 900)).save("maps/1001.png")
    assert "--pictures" in score("fix.csv").failure()


def test_pupils_file_is_all_on_one_picture(case, score):
    case("pupil-no-scene-column")
    table = pd.read_csv("fixations.csv")
    expected = nss("maps/reference_image.png", table.iloc[:, -2], table.iloc[:, -1])
    ended = score("fixations.csv")
    assert ended.json()["nss"] == expected
    assert "all were put on reference_image" in ended.err
    assert score("fixations.csv --scene reference_image").json()["nss"] == expected


def test_tobii_studios_file_is_all_on_one_picture(case, score):
    case("tobii-studio-no-scene-column")
    table = pd.read_csv("P62-Fixation-Data.tsv", sep="\t", skiprows=18)
    x, y = table["MappedFixationPointX"] / 1280, table["MappedFixationPointY"] / 1024
    ended = score("P62-Fixation-Data.tsv --scene screen --screen 1280x1024 --placement fit")
    assert ended.json()["nss"] == nss("maps/screen.png", x, y)


def test_of_smis_events_only_the_fixations_count_and_of_one_eye(case, score):
    case("smi-events")
    events = pd.read_csv("events.txt", names=range(20), skiprows=21)
    left = events[events[0] == "Fixation L"]
    ended = score("events.txt --screen 1920x1200 --placement stretch")
    assert ended.json()["nss"] == nss("maps/screen.png", left[6] / 1920, left[7] / 1200)
    assert "Rows of other kinds than fixations" in ended.err


def test_a_folder_of_binary_fixation_maps(case, score):
    case("fixation-maps-folder")
    y, x = np.nonzero(np.asarray(Image.open("fix/1001.png")))
    assert score("fix").json()["nss"] == nss("maps/1001.png", (x + 0.5) / 800, (y + 0.5) / 600)
