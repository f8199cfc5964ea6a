import numpy as np
import pytest

from pipeline.attention.recordings import gather, place, set_clock
from pipeline.attention.screen import Screen
from pipeline.errors import InputError
from pipeline.formats.fixations import FILE_NAME, read_fixations
from pipeline.formats.pairing import Matcher

HEADER = "participant,scene,x,y,onset,duration\n"
CLEAN = HEADER + "p1,a,10.5,20.25,0,200\np1,a,30,40,250,300\n"
POINTS = {("p1", "a"): [[10.5, 20.25, 0, 200], [30, 40, 250, 300]]}


@pytest.fixture
def read(tmp_path):
    def read(text, columns=None, unit=None, clock=None, **screen):
        (file := tmp_path / "p1.csv").write_text(text)
        rows = read_fixations([file], columns or {})
        found = gather(rows, Matcher(["a", "b"]).match(rows.scenes), unit)
        set_clock(found, clock)
        place(found, Screen(**screen), {"a": (640, 480), "b": (640, 480)})
        return {who: points.tolist() for who, points in found.points.items()}, +found.left_out

    return read


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN, {}),
        (CLEAN.replace(",", "\t").replace(".", ","), {}),
        (CLEAN.replace(",", "\t").replace(".", ",").replace(",25", ",250"), {}),
        ("Export\n\n" + HEADER + "p1,C:\\pics\\A.JPG,30,40,250,300\np1,a,10.5,20.25,0,200\n", {}),
        (CLEAN.replace("participant,scene,x", "Subject,Image,CURRENT_FIX_X"), {}),
        (CLEAN.replace("x,y", "Fix X [px],v"), {"columns": {"x": "Fix X [px]", "y": "v"}}),
        (
            CLEAN.replace("participant,", "").replace("p1,", ""),
            {"columns": {"participant": FILE_NAME}},
        ),
        (HEADER + "p1,a,10.5,20.25,0,0.2\np1,a,30,40,0.25,0.3\n", {"unit": "s"}),
        (HEADER + "p1,a,10.5,20.25,0,0.2\np1,a,30,40,0.25,0.3\n", {}),
        (CLEAN.replace(",250,", ",250000,"), {}),
        (CLEAN.replace(",250,", ",250000000,"), {"unit": "ms"}),
        (CLEAN.replace(",250,", ",0.25,"), {}),
        (HEADER + "p1,a,10.5,20.25,0,200000\np1,a,30,40,250000,300000\n", {}),
        (
            "ParticipantName,MediaName,FixationPointX (MCSpx),Fixation point Y [px],"
            "RecordingTimestamp,GazeEventDuration\n" + CLEAN.removeprefix(HEADER),
            {},
        ),
        (
            "Event type," + HEADER + "Fixation,p1,a,10.5,20.25,0,200\nSaccade,p1,a,1,1,200,50,9\n"
            "Fixation,p1,a,30,40,250,300\n",
            {},
        ),
        (HEADER + "p1,a,10.5,20.25,90000,200\np1,a,30,40,90250,300\n", {"clock": "recording"}),
    ],
)
def test_a_file_as_trackers_write_it_gives_the_same_points(read, text, options):
    assert read(text, **options) == (POINTS, {})


def test_every_row_that_is_left_out_is_counted(read):
    extra = ["a,640,5,600,99", "a,5,5,-50,99", "a,.,.,700,99", "z,5,5,0,99", "a,30,40,254,300"]
    points, left_out = read(CLEAN + "".join(f"p1,{row}\n" for row in extra))
    assert points == POINTS
    assert left_out == {
        "off the picture": 1,
        "that began before the scene": 1,
        "without x or y": 1,
        "on no known scene": 1,
        "written more than once": 1,
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "p1,a,10,20,0,7\n", "which unit of time"),
        (HEADER + "p1,a,10,20,90000,200\n", "through the recording"),
        (HEADER + "p1,a,0.4,0.6,0,200\n", "not pixels"),
        (HEADER + "p1,a,960,540,0,200\n", "1 of 1 fixations are off"),
        (HEADER.replace("scene", "trial") + "p1,a,10,20,0,200\n", "--scene NAME"),
        (HEADER + "p1,a,ten,20,0,200\n", "p1.csv: row 2: x must be a number"),
        (HEADER + "p1,a,10,20,0,-5\n", "row 2: duration is below 0"),
        (HEADER + "p1,a,1e999,20,0,200\n", "row 2: .*too large"),
        (CLEAN + "P1,a,10,20,0,200\n", "looks like"),
        (CLEAN.replace("onset", "t"), "no column is called onset: say which of"),
        (CLEAN + "p2\0,a,10,20,0,200\n", "NUL"),
        (HEADER + 'p1,a,"10,5",20,1.250,200\n', "onset '1.250' can be read two ways"),
        (HEADER, "there are no fixations"),
    ],
)
def test_what_is_unclear_is_asked_and_never_guessed(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("screen", "on_screen"),
    [
        (Screen("fit", "top-left", 1920, 1080), (240 + 225, 112.5)),
        (Screen("actual", "top-left", 1920, 1080), (640 + 100, 300 + 50)),
        (Screen("stretch", "top-left", 1920, 1080), (300, 112.5)),
        (Screen("stretch", "bottom-left", 1, 1), (100 / 640, 430 / 480)),
        (Screen("box", "top-left", 1920, 1080, 10, 20, 320, 240), (60, 45)),
        (Screen("actual", "centre", 1920, 1080), (-220, 190)),
        (Screen("picture", "top-left-1"), (101, 51)),
    ],
)
def test_each_placement_leads_back_to_the_same_pixel(screen, on_screen):
    assert screen.to_picture(np.array([on_screen], float), 640, 480).tolist() == [[100, 50]]


def test_shares_of_a_screen_need_a_placement_that_says_where_the_picture_was(read):
    shares = HEADER + "p1,a,0.25,0.5,0,200\n"
    for placement in ("actual", "fit"):
        with pytest.raises(InputError, match="not pixels"):
            read(shares, placement=placement, width=1, height=1)
    points, _ = read(shares, placement="stretch", width=1, height=1)
    assert points == {("p1", "a"): [[160, 240, 0, 200]]}


def test_a_fixation_that_grows_from_row_to_row_counts_once(read):
    rows = [
        f"p1,a,{x + (left % 3)},{y},{onset},{duration - 20 * left}\n"
        for x, y, onset, duration in POINTS["p1", "a"]
        for left in range(8, -1, -1)
    ]
    assert read(HEADER + "".join(rows)) == (POINTS, {"written more than once": 16})


def spread(width, height):
    places = np.random.default_rng(0).uniform(0, (width, height), (200, 2))
    return HEADER + "".join(f"p1,a,{x},{y},{300 * n},200\n" for n, (x, y) in enumerate(places))


@pytest.mark.parametrize(
    ("size", "cause"),
    [((800, 600), "but the pictures are 640x480: say how large"), ((480, 640), "may be swapped")],
)
def test_fixations_of_another_shape_than_the_picture_are_refused(read, size, cause):
    with pytest.raises(InputError, match=cause):
        read(spread(*size))


def test_fixations_that_stray_off_every_edge_are_only_counted(read):
    strays = [(-9, 5), (5, -9), (700, 5), (5, 500)] * 15
    rows = [f"p2,a,{x},{y},{300 * n},200\n" for n, (x, y) in enumerate(strays)]
    assert read(spread(640, 480) + "".join(rows))[1] == {"off the picture": 60}


def test_shares_of_a_screen_in_pixels_lead_to_the_picture_on_it(read):
    """At 1920×1080 the picture fits from 240 to 1680, at 2.25 times its size."""
    shares, screen = HEADER + "p1,a,0.3125,0.25,0,200\n", {"width": 1920, "height": 1080}
    assert read(shares, placement="fit", **screen)[0] == {("p1", "a"): [[160, 120, 0, 200]]}
    upwards, _ = read(shares, placement="fit", origin="bottom-left", **screen)
    assert upwards == {("p1", "a"): [[160, 360, 0, 200]]}
    with pytest.raises(InputError, match="not pixels"):
        read(shares, placement="fit", origin="centre", **screen)


def test_one_stray_share_does_not_make_pixels_of_the_rest(read):
    shares = HEADER + "".join(f"p1,a,{0.5 if n else 7},0.5,{300 * n},200\n" for n in range(20))
    with pytest.raises(InputError, match="not pixels"):
        read(shares)
    points, left_out = read(shares, placement="fit", width=1920, height=1080)
    assert (len(points["p1", "a"]), left_out) == (19, {"off the picture": 1})
