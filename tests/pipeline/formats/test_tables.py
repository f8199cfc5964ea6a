"""scenes.csv and votes, which share one reader."""

import io

import openpyxl
import pytest

from pipeline.errors import InputError
from pipeline.formats.manifest import Details, read_manifest
from pipeline.formats.votes import Vote, read_votes
from pipeline.frame import Intrinsics

HEADER = "stimulus,subject,score\n"
CAMERA = "name,fx,fy,cx,cy\n"


def table(text):
    return io.BytesIO(text if isinstance(text, bytes) else text.encode())


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


TITLES = ["Stimulus", "Subject", "Score"]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "007,NA,4.5\nbüro,2,1",
        "\ufeffstimulus,subject,score\r\n007,NA,4.5\r\nbüro,2,1\r\n",
        "stimulus,subject,score\r007,NA,4.5\rbu\u0308ro,2,1.0\r",
        "sep=;\nStimulus;Subject;Score;\n007;NA;4,5;\nbüro;2;1;\n;;;\n",
        "stimulus\tsubject\tscore\n007\tNA\t4.5\nbüro\t2\t1\n",
        'Pilot, day 1\n\nscore, note, subject, stimulus\n"4,5", "a, b", NA, 007\n\n1 ,,2, büro\n',
        HEADER + "007,NA,4.5\n" + HEADER + "büro,2,1\n",
        workbook(
            about=[["Pilot"]], votes=[["Day 1"], [], TITLES, ["007", "NA", 4.5], ["büro", 2.0, 1]]
        ),
        "stimulus,NA,2\n007,4.5,\nbüro,NaN,1\n",
        "Subject;pilot\n;Stimulus;NA;2;MOS;Std dev;95% CI\n0;007;4,5;-;4,5;;\n1;büro;;1;1;;\n",
        workbook(grid=[["stimulus", "NA", 2, "Mean"], ["007", "4,5", None, 4.5], ["büro", "", 1]]),
    ],
    ids=[
        *["plain", "Excel", "old Mac", "German Excel", "tabs", "typed", "two files joined"],
        *["workbook", "grid", "grid with its figures", "grid in a workbook"],
    ],
)
def test_votes_are_the_same_however_they_are_saved(text):
    assert read_votes(table(text)) == [Vote("007", "NA", 4.5), Vote("büro", "2", 1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        (HEADER, "no votes"),
        ("stimulus,rater,score\na,1,3", "no column is called subject"),
        ("5,4,3\n2,1,3", "the header row must name stimulus, subject, score"),
        ("stimulus,subject,score,score\na,1,3,4", "two columns are called score"),
        (HEADER + "a,1,3\na,2,", "row 3: score is empty"),
        (HEADER + ",1,3", "row 2: stimulus is empty"),
        (HEADER + "a,1,good", "row 2: score must be a number, not 'good'"),
        (HEADER + "a,1,nan", "row 2: score must be a number"),
        (HEADER + "a,Ann,3\nb,ann,3", "row 3: subject 'ann' looks like 'Ann' in row 2"),
        (HEADER + "a,1,3\n\uff41,2,3", "row 3: stimulus .* looks like 'a'"),
        (HEADER + "a,1,3\na\u200b,2,3", "row 3: stimulus .* looks like 'a'"),
        (HEADER + "a,1,0", "row 2: score 0 is outside 1 to 5"),
        (HEADER + "a,1,55", "row 2: score 55 is outside 1 to 5"),
        (HEADER + "a,1,4,5", "row 2: there are more cells"),
        (HEADER + 'a,1,"1,234"', "row 2: score '1,234' can be read two ways"),
        (HEADER + '"a,1,3\nb,1,3', "row 2: a quotation mark"),
        (HEADER + "a,1,3\n\na,1,3", r"row 4: duplicate vote.* in row 2"),
        ((HEADER + "büro,1,3").encode("cp1252"), "CSV UTF-8"),
        (HEADER.encode("utf-16"), "CSV UTF-8"),
        ("stimulus,Ann,Bo\na,1,2\n\nb,3,6", "row 4: viewer Bo's score 6 is outside 1 to 5"),
        ("stimulus,Ann,Bo\na,1,good", "row 2: viewer Bo's score must be a number"),
        ("stimulus,Ann,Bo\na,1,2\na,,3", "row 3: duplicate vote: subject 'Bo' .* in row 2"),
        ("stimulus,Ann,ann\na,1,2", "row 1: two columns are called ann"),
        ("stimulus,Ann,,Bo\na,1,2,3", "row 2: a cell lies in a column with no viewer's name"),
        ("stimulus,Ann,Max\na,1,2", "row 1: the column 'max' could be a viewer or a figure"),
        ("stimulus,viewer,rating\na,1,2", "no column is called subject or score"),
        (workbook(), "the file is empty"),
        (workbook(a=[[], TITLES, [], ["a", 1, 7]]), "row 4: score 7 is outside"),
        (workbook(a=[TITLES], b=[TITLES]), "the sheets 'a' and 'b' both hold"),
        (workbook(a=[TITLES])[:900], "not an XLSX workbook, or is damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "not an XLSX workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_bad_votes_are_refused_by_row_and_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_votes(table(text))


@pytest.mark.parametrize(
    "text",
    [
        "name,group,scene_type\n0026,g1,living room\n",
        "\ufeffName;Scene type;Group;notes\r\n26;living room;g1;test\r\n",
        "name,group,scene_type\n0026, g1 ,living\u00a0 room\n",
        "name,group,scene-type\n0026.JPG,g1,living room\n0027.JPG,g2,office\n",
    ],
    ids=["plain", "zeros dropped", "pasted spaces", "file names and a spare row"],
)
def test_rows_find_their_scenes(text):
    assert read_manifest(table(text), ["0026"]) == {"0026": Details("g1", "living room")}


def test_a_scene_may_lack_a_row_or_a_camera():
    text = "name;fx;fy;cx;cy\na;518,858;519,47;325,5;253\nb;;;;"
    assert read_manifest(table(text), ["a", "b", "c"]) == {
        "a": Details(intrinsics=Intrinsics(518.858, 519.47, 325.5, 253)),
        "b": Details(),
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("scene,group\na,1", "no column is called name"),
        ("name,group\na,1\nA,2", "row 3: 'A' is already in row 2"),
        ("name,group\nb,1", "row 2: no picture is called 'b', and 'a' has no row"),
        ("name,group\n7,1", "row 2: '7' could be 07 or 007"),
        ("name,group\na,Hall\n07,hall", "row 3: group 'hall' looks like 'Hall' in row 2"),
        (CAMERA + "a,500,500,,", "row 2: give all of fx, fy, cx and cy, or none"),
        (CAMERA + "a,500,-500,320,240", "row 2: .* above 0"),
        (CAMERA + "a,1e999,500,320,240", "row 2: .* above 0"),
    ],
)
def test_a_bad_manifest_is_refused_by_row_and_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_manifest(table(text), ["a", "07", "007"])


def test_the_guard_against_formulas_is_no_part_of_a_name():
    assert read_votes(table(HEADER + "'=a,'Ann,3")) == [Vote("=a", "'Ann", 3)]
