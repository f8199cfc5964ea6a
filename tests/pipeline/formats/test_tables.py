"""scenes.csv and votes, which share one reader."""

import io
import tracemalloc

import openpyxl
import pytest

from pipeline.errors import InputError
from pipeline.formats.manifest import Details, open_manifest, read_manifest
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
        ("stimulus,who,score\na,1,3", "no column is called subject: .*--column subject=TITLE"),
        ("5,4,3\n2,1,3", "there is no header row"),
        ("stimulus,subject,score,score\na,1,3,4", "two columns are called score"),
        (HEADER + ",1,3", "row 2: stimulus is empty"),
        (HEADER + "a,1,good", "row 2: score must be a number, not 'good'"),
        (HEADER + "a,1,inf", "row 2: score must be a number"),
        ("Bild,1,2,3\na,1,2,2", "no column is called stimulus"),
        ("stimulus,p1,1,2,3\na,1,2,3,4", "'p1' could be a viewer or a fact"),
        (HEADER + "a,Ann,3\nb,ann,3", "row 3: subject 'ann' looks like 'Ann' in row 2"),
        (HEADER + "a,1,3\n\uff41,2,3", "row 3: stimulus .* looks like 'a'"),
        (HEADER + "a,1,3\na\u200b,2,3", "row 3: stimulus .* looks like 'a'"),
        (HEADER + "a,1,0", "row 2: score 0 is outside 1 to 5"),
        (HEADER + "a,1,55", "row 2: score 55 is outside 1 to 5"),
        (HEADER + "a,1,4,5", "row 2: there are more cells"),
        (HEADER + 'a,1,"1,234"', "row 2: score '1,234' can be read two ways"),
        (HEADER + '"a,1,3\nb,1,3', "row 2: a quotation mark"),
        (HEADER + "a,1,3\n\na,1,3", r"row 4: duplicate vote.* in row 2"),
        (HEADER.encode() + b"\x81,1,3", "unusual encoding"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "not text"),
        ('[{"stimulus": "a", "subject": 1, "score": 3}]', "this is JSON"),
        (HEADER + "a" * 200_000 + ",1,3", "row 2: .* far too long$"),
        ("a.png,4,5,3,3,2\nb.png,1,2,2,3,1", "there is no header row"),
        ("1,2,3,4,5\n4,4,3,3,2", "there is no header row"),
        ("1,5,5,4,4\n2,4,4,3,3\n3,1,1,2,2", "there is no header row"),
        ("what,Ann,Bo\na,1,2", "no column is called stimulus"),
        ("stimulus,MOS,SRC\na,1,2", "none of the columns .* holds votes"),
        ("stimulus,who,mark\na,1,2\na,2,2", "duplicate vote.*--column"),
        ("stimulus,blur,1,2,3\na,1,2,3,4", "'blur' could be a viewer or a fact.*--viewers"),
        ("stimulus,1,2,3,4,5\na,1,2,4,3,1", "may count the votes.*--viewers '1..5'"),
        ("stimulus,5 Excellent,4 Good,3 Fair,2 Poor,1 Bad\na,1,2,4,3,1", "may count the votes"),
        ("stimulus,bad,poor,fair,good,excellent\na,0,2,9,3,1", "may count the votes"),
        ("stimulus,blur,Ann,Bo\na,1,2,3", "'blur' could be a viewer or a fact"),
        ("stimulus,Blur,S1,S2\na,1,2,3", "'Blur' could be a viewer or a fact"),
        ("stimulus;Ann;Bo;Cy;Mittel\na;4;4;5;4,33", "'Mittel' could be a viewer or a fact"),
        (
            "stimulus,Ann,Blur,Bo\na,4,1,5\nb,3,2,3\nc,1,3,2\nd,5,1,4\ne,3,2,4\nf,2,3,2",
            "'Blur' could be a viewer or a fact",
        ),
        ("image,method,user,vote\na,ft,1,2\na,rc,2,2", "row 3: .*stimulus=image\\+method"),
        ("stimulus,v1,v2\na,1,60\nb,2,70", "viewer v2's score 60 is outside"),
        ("stimulus,Ann,Bo\na,1,2\n\nb,3,6", "row 4: viewer Bo's score 6 is outside 1 to 5"),
        ("stimulus,Ann,Bo\na,1,good", "row 2: viewer Bo's score must be a number"),
        ("stimulus,Ann,Bo\na,1,2\na,,3", "row 3: duplicate vote: subject 'Bo' .* in row 2"),
        ("stimulus,Ann,ann\na,1,2", "row 1: two columns are called ann"),
        ("stimulus,Ann,,Bo\na,1,2,3", "row 2: a cell lies in a column with no viewer's name"),
        ("stimulus,Ann,Max\na,1,2", "row 1: the column 'Max' could be a viewer or a statistic"),
        (workbook(), "the file is empty"),
        (workbook(a=[[], TITLES, [], ["a", 1, 7]]), "row 4: score 7 is outside"),
        (workbook(a=[TITLES], b=[TITLES]), "the sheets 'a' and 'b' both hold"),
        (workbook(a=[TITLES])[:900], "not an XLSX workbook, or is damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "an old XLS workbook"),
    ],
    ids=lambda value: value[:60] if isinstance(value, str) else "bytes",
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
        "Filename,Room ID,SceneType\n0026.jpg,g1,living room\n".encode("utf-16"),
    ],
    ids=["plain", "zeros dropped", "pasted spaces", "file names and a spare row", "usual titles"],
)
def test_rows_find_their_scenes(text):
    assert read_manifest(open_manifest(table(text), {}), ["0026"]) == {
        "0026": Details("g1", "living room")
    }


def test_a_scene_may_lack_a_row_or_a_camera():
    text = "name;fx;fy;cx;cy\na;518,858;519,47;325,5;253\nb;;;;"
    assert read_manifest(open_manifest(table(text), {}), ["a", "b", "c"]) == {
        "a": Details(intrinsics=Intrinsics(518.858, 519.47, 325.5, 253)),
        "b": Details(),
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("what,group\na,1", "no column is called name"),
        ("name,group\na,1\nA,2", "row 3: 'A' is already in row 2"),
        ("name,group\nb,1", "row 2: no picture is called 'b', and 'a' has no row"),
        ("name,group\n7,1", "row 2: '7' could be 07 or 007"),
        (CAMERA + "a,500,500,,", "row 2: give all of fx, fy, cx and cy, or none"),
        (CAMERA + "a,500,-500,320,240", "row 2: .* above 0"),
        (CAMERA + "a,1e999,500,320,240", "row 2: .* above 0"),
    ],
)
def test_a_bad_manifest_is_refused_by_row_and_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_manifest(open_manifest(table(text), {}), ["a", "07", "007"])


def test_the_guard_against_formulas_is_no_part_of_a_name():
    assert read_votes(table(HEADER + "'=a,'Ann,3")) == [Vote("=a", "'Ann", 3)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_short_table_is_read_in_any_usual_encoding(encoding):
    for name in ("é", "büro", "café", "niño", "Søren", "Größe", "5€", "l’été", "œuvre"):
        assert read_votes(table(f"{HEADER}{name},1,3".encode(encoding))) == [Vote(name, "1", 3)]


def test_a_lone_accent_at_the_end_of_a_long_table_settles_its_encoding():
    text = HEADER + "".join(f"{'s' * 100}{n},1,3\n" for n in range(3000)) + "büro,1,3"
    assert read_votes(table(text.encode("cp1252")))[-1].stimulus == "büro"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Video Name,WorkerId,Rating\na,Ann,4\na,Bo,2", {}),
        ("file,rater,vote,Is_training\na,Ann,1,True\na,Ann,4,False\na,Bo,2,False", {}),
        ("p,q,r\na,Ann,4\na,Bo,2", {"columns": {"stimulus": "P", "subject": "q", "score": "r"}}),
        ("stimulus,subject,score,q\na,Ann,1,4\na,Bo,1,2", {"columns": {"score": "q"}}),
        ("image,SRC_id,distortionLevel,Ann,Bo,MOS\na,1,3,4,2,3", {}),
        ("stimulus,lighting,kbps,Ann,Bo\na,dim,800,4,2\nb,dark,900,,", {}),
        ("stimulus,blur,Ann,Bo\na,1,4,2", {"viewers": "Ann..Bo"}),
        ("stimulus,Ann,blur,Bo\na,4,1,2", {"viewers": "ann,bo"}),
        (",Ann,Bo\na,4,2", {}),
        ("Unnamed: 0,stimulus,factor1,Ann,Bo\n1,a,3,4,2\n,Mean,,3.5,2", {}),
        ("subject,a\nSRC,1\nAnn,4\nBo,2", {}),
        ("HITId,WorkerId,Input.image_url,Answer.rating\nh,Ann,a,4\nh,Bo,a,2", {}),
        ("participant,age,a\nAnn,31,4\nBo,45,2\nMean,38,3", {}),
    ],
)
def test_only_viewers_vote_whatever_the_columns_are_called(text, options):
    assert read_votes(table(text), **options) == [Vote("a", "Ann", 4), Vote("a", "Bo", 2)]


def test_stimuli_in_columns_may_have_any_name():
    votes = read_votes(table("rater,gender,scene_hall,src1_hrc2,mean\nAnn,1,4,2,3"))
    assert votes == [Vote("scene_hall", "Ann", 4), Vote("src1_hrc2", "Ann", 2)]


def test_rows_without_a_score_are_counted():
    notes = []
    assert read_votes(table(HEADER + "a,1,3\na,2,\na,3,NaN"), notes=notes) == [Vote("a", "1", 3)]
    assert notes == ["Rows without a score, left out: 2"]


def test_a_stimulus_may_be_named_by_two_columns():
    assert read_votes(table("SRC,HRC,subject,score\na,x,1,4")) == [Vote("a/x", "1", 4)]
    text = "image,blur,subject,score\na,x,1,4"
    assert read_votes(table(text), {"stimulus": "image+blur"}) == [Vote("a/x", "1", 4)]


@pytest.mark.long
def test_a_vote_takes_little_memory():
    rows = (f"stimulus {n // 100},viewer {n % 100},{n % 5 + 1}\n" for n in range(20_000))
    source = table(HEADER + "".join(rows))
    read_votes(table(HEADER + "é,1,3"))  # what is loaded once is not counted
    tracemalloc.start()
    count, peak = len(read_votes(source)), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak / count < 250
