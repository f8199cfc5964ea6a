import json

import numpy as np
import pytest

from tests.pipeline.attention.made_fixations import EXPECTED, fixations, maps
from tests.pipeline.scene_files import write
from tests.saliency_web.management.test_file_commands import run_as_user

PYSALIENCY = json.loads(EXPECTED.read_text())
SCORE = "score --fixations looks.csv --maps blob --json"


def table(header="participant,scene,x,y,onset,duration", move=lambda scene, x, y: (x, y)):
    rows = [
        ",".join(map(str, [f"p{n % 3}", scene, *move(scene, x, y), 300 * n, 250]))
        for scene, places in fixations().items()
        for n, (x, y) in enumerate(places)
    ]
    return "\n".join([header, *rows, ""])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {f"{m}/{s}.png": maps()[m][s] for m in ("blob", "binary") for s in fixations()})
    return write(tmp_path, {"looks.csv": table()})


def like_pysaliency(method="blob", sigma=None):
    return pytest.approx({"images": 4, **PYSALIENCY[str(sigma)][method]}, abs=1e-9)


@pytest.mark.slow
def test_it_prints_pysaliencys_means_without_a_site():
    assert run_as_user(SCORE).json() == like_pysaliency()


def test_several_folders_and_another_blur(run):
    found = run(f"{SCORE} --maps binary --sigma 12").json()
    assert found == {method: like_pysaliency(method, 12.0) for method in ("blob", "binary")}


def test_a_trackers_own_columns_and_screen(run, folder):
    def to_screen(scene, x, y):
        height, width = maps()["blob"][scene].shape
        return x + (200 - width) / 2, y + (100 - height) / 2

    write(folder, {"looks.csv": table("who,scene,u,v,t,d", to_screen) + "p0,wide,1,1,0,250\n"})
    ended = run(f"{SCORE} --column x=u --column y=v --screen 200x100 --placement actual")
    assert ended.json() == like_pysaliency()
    assert "Fixations off the picture, left out: 1" in ended.err


def test_maps_of_another_size_need_the_pictures(run, folder):
    doubled = {s: np.kron(grey, np.ones((2, 2), np.uint8)) for s, grey in maps()["blob"].items()}
    write(folder, {f"large/{scene}.png": grey for scene, grey in doubled.items()})
    assert "--pictures" in run(f"{SCORE} --maps large").failure()
    assert run(f"{SCORE} --maps large --pictures binary").json()["large"] == like_pysaliency()


def test_a_scene_without_a_map_stops_it_unless_asked(run, folder):
    (folder / "blob" / "lone.png").unlink()
    assert "1 of 4 names are missing: lone" in run(SCORE).failure()
    assert run(f"{SCORE} --common").json()["images"] == 3


def test_gaze_and_pointer_data_are_not_pooled(run, folder):
    write(folder, {"looks.csv": "scene,x,y,source\nwide,5,5,gaze\nwide,9,9,pointer\n"})
    assert "never pooled" in run(SCORE).failure()


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("--truth blob", "not allowed with"),
        ("--sigma nan", "--sigma"),
        ("--screen 200x100", "placement"),
        ("--placement fit", "screen's width and height"),
        ("--column z=x", "z is not one of"),
        ("--profile ji", "goes with --truth"),
    ],
)
def test_a_wrong_option_is_one_line(run, more, cause):
    assert cause in run(f"{SCORE} {more}").failure()


def test_a_profile_prints_only_its_own_metrics(run):
    ended = run("score --truth binary --maps blob --profile ji --json")
    assert set(ended.json()) == {"images", "f_adaptive", "f_weighted", "e_adaptive", "s", "mae"}
    assert "ji-toolbox" in ended.err


def test_a_mask_with_grey_levels_is_named(run, folder):
    graded = maps()["binary"]["wide"].copy()
    graded[:12, -12:] = 90
    write(folder, {"binary/wide.png": graded})
    line = "score --truth binary --maps blob"
    assert "could be classes or grey levels" in run(line).failure()
    assert "as salient or not: wide.png." in run(f"{line} --masks grey").err


def test_a_row_for_each_sample_does_not_weigh_fixations_by_their_length(run, folder):
    rows = [
        f"p{n % 3},{scene},{x},{y},{300 * n + 20 * sample},250"
        for scene, places in fixations().items()
        for n, (x, y) in enumerate(places)
        for sample in range(2 + n % 5)
    ]
    write(folder, {"looks.csv": "\n".join(["who,scene,x,y,t,d", *rows])})
    assert "participant, onset and duration" in run(SCORE).failure()
    columns = "--column participant=who --column onset=t --column duration=d"
    assert run(f"{SCORE} {columns}").json() == like_pysaliency()


def test_a_screen_alone_names_the_option_that_it_needs(run):
    assert "--placement or --box" in run(f"{SCORE} --screen 200x100").failure()


def test_maps_with_a_suffix_find_their_fixations(run, folder):
    write(folder, {f"sal/{scene}_sal.png": maps()["blob"][scene] for scene in fixations()})
    assert run(SCORE.replace("blob", "sal")).json() == like_pysaliency()


def test_no_name_in_common_shows_both_sides(run, folder):
    write(folder, {"looks.csv": "scene,x,y\nhall,5,5\n"})
    assert "are hall; the files are " in run(f"{SCORE} --common").failure()


def test_each_scene_may_have_a_file(run, folder):
    tables = {
        f"each/{scene}.csv": "x,y\n" + "".join(f"{x},{y}\n" for x, y in places)
        for scene, places in fixations().items()
    }
    write(folder, tables)
    each = SCORE.replace("looks.csv", "each")
    assert run(f"{each} --column scene=:file").json() == like_pysaliency()
    alone = SCORE.replace("looks.csv", "each/wide.csv")
    assert "--scene NAME" in run(alone).failure()
    assert run(f"{alone} --scene wide").json()["images"] == 1
    assert "not all on one scene" in run(f"{SCORE} --scene wide").failure()


def test_a_lone_map_is_not_given_other_scenes_fixations(run, folder):
    write(folder, {"one/wide.png": maps()["blob"]["wide"], "looks.csv": table("p,which,x,y,t,d")})
    assert "--column scene=TITLE" in run(SCORE.replace("blob", "one")).failure()


@pytest.mark.parametrize(("name", "value"), [("a.png", 255), ("a.png", 1), ("a_fixPts.jpg", 255)])
def test_binary_maps_give_what_a_table_of_their_points_does(run, folder, name, value):
    points, grey = np.zeros((60, 80), np.uint8), np.tile(np.arange(80, dtype=np.uint8), (60, 1))
    points[[10, 30, 50], [20, 44, 70]] = value
    write(folder, {f"fix/{name}": points, "m/a.png": grey})
    write(folder, {"looks.csv": "scene,x,y\na,20,10\na,44,30\na,70,50"})
    score = "score --maps m --json --fixations"
    assert run(f"{score} fix").json() == run(f"{score} looks.csv").json()
    write(folder, {"fix/a_fixMap.png": grey * 3})
    assert "Blurred maps, not read (1): a_fixMap.png" in run(f"{score} fix").err
    write(folder, {"m/a.png": grey.T})
    assert "turned" in run(f"{score} fix").failure()


def test_densities_and_masks_are_not_taken_for_fixation_maps(run):
    for folder in ("blob", "binary"):
        assert "have patches" in run(SCORE.replace("looks.csv", folder)).failure()


def test_square_maps_do_not_tell_where_a_picture_lay_on_the_screen(run, folder):
    rows = "".join(f"a,{x},50\n" for x in range(30, 170, 5))
    write(folder, {"m/a.png": np.eye(32, dtype=np.uint8), "looks.csv": "scene,x,y\n" + rows})
    line = SCORE.replace("blob", "m") + " --screen 200x100 --placement fit"
    assert "square maps: give the scenes themselves with --pictures" in run(line).failure()


def test_places_in_another_unit_are_not_taken_for_pixels(run, folder):
    write(folder, {"looks.csv": table("participant,scene,x [mm],y [mm],onset,duration")})
    assert "'x [mm]' is not in pixels" in run(SCORE).failure()
    assert run(SCORE, "--column", "x=x [mm]", "--column", "y=y [mm]").json() == like_pysaliency()


def test_a_lost_eye_written_as_zeros_is_left_out(run, folder):
    text = "scene,x,y\nwide,5,9\nwide,20,12\n"
    write(folder, {"looks.csv": text, "lost.csv": text + "wide,0,0\n" * 3})
    ended = run(SCORE.replace("looks", "lost"))
    assert ended.json() == run(SCORE).json()
    assert "at exactly 0, 0, left out: 3" in ended.err


def test_samples_timed_in_an_unknown_unit_do_not_count_as_fixations(run, folder):
    rows = (
        f"p,wide,{5 + n},9,{(300 * n + ms) * 10_000},250\n"
        for n in range(8)
        for ms in range(0, 250, 17)
    )
    write(folder, {"looks.csv": "participant,scene,x,y,onset,duration\n" + "".join(rows)})
    assert "most rows repeat the place" in run(SCORE).failure()


def test_onsets_in_minutes_are_refused_but_two_eyes_are_not(run, folder):
    header = "participant,scene,x,y,onset,duration\n"
    minutes = (f"p,wide,{5 + n},9,{n / 200},250\n" for n in range(8))
    eyes = (f"p,wide,{5 + n},{9 + e},{300 * n + e},250\n" for n in range(8) for e in (0, 1))
    write(folder, {"looks.csv": header + "".join(minutes), "eyes.csv": header + "".join(eyes)})
    assert "most fixations of 'p' begin before the last has ended" in run(SCORE).failure()
    assert run(SCORE.replace("looks", "eyes")).json()["images"] == 1
