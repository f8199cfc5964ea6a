import csv
import io
import json
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from openpyxl import load_workbook
from PIL import Image
from pypdf import PdfReader

from pipeline.errors import InputError
from pipeline.reporting import Chart, Column, Paragraph, Row, Table, from_json, to_json
from pipeline.reporting.files import write
from pipeline.stats.intervals import Estimate
from tests.support.latex import compiled

NAMES = [
    "=HYPERLINK(A1)",
    r"\input{/none} 50% & $x_1^2$ #1 ~ <b>|",
    "[12pt] büro 场景 ą",
    '*"a",\n\nb\x07--c',
]
TABLE = Table(
    key="ranking",
    title="Ranking of 100% [x]",
    caveats=["Simulated"],
    notes=["β² = 0.3 † ≥ 2"],
    columns=[Column("S", best="high", basis="n = 5"), Column("MAE", best="low"), Column("Gap")],
    rows=[
        Row(NAMES[0], [Estimate(0.81234, 0.7, 0.9, 5), 0.2, -0.5]),
        Row(NAMES[1], [Estimate(0.5, None, None, 5), 0.1, -0.0001], flagged=[0]),
        Row(NAMES[2], [None, 0.1004, "@text"], badges=["baseline"]),
        Row(NAMES[3], [Estimate(0.99, 0.98, 1.0, 5), 0.0, 3], competes=False),
    ],
)
CHART = Chart(
    key="bars",
    title="Bars",
    caveats=["Simulated"],
    spec={
        "height": 100,
        "data": {"values": [{"name": "<b>&'\"", "value": 1}]},
        "mark": "bar",
        "encoding": {"y": {"field": "name"}, "x": {"field": "value", "type": "quantitative"}},
    },
)


def test_the_best_of_each_column_goes_by_what_is_shown_and_passes_over_references():
    assert TABLE.places() == {(0, 0): 1, (1, 1): 1, (2, 1): 1}


def test_csv_keeps_every_digit_and_runs_no_formula():
    header, *rows = csv.reader(io.StringIO(write(TABLE, "csv").decode("utf-8-sig"), newline=""))
    assert header == ["Method", "S", "S 95% low", "S 95% high", "S n", "MAE", "Gap", "Notes"]
    assert rows[0] == ["'=HYPERLINK(A1)", "0.81234", "0.7", "0.9", "5", "0.2", "-0.5", "Simulated"]
    assert [row[0] for row in rows[1:]] == NAMES[1:]
    assert rows[2][-2:] == ["'@text", "baseline; Simulated"]


def test_xlsx_holds_numbers_as_numbers_and_names_as_text():
    book = load_workbook(io.BytesIO(write(TABLE, "xlsx")))
    sheet = book["Scores"]
    assert [cell.value for cell in sheet[2]][:7] == [NAMES[0], 0.81234, 0.7, 0.9, 5, 0.2, -0.5]
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert [cell.font.b for cell in sheet["F"][1:]] == [False, True, True, False]
    assert book["About"]["A1"].value == "Ranking of 100% [x] (Simulated)"


def test_xlsx_keeps_text_that_looks_like_its_own_markup():
    names = ["<r><t>a</t></r>", "<r>&</r>", "{=1+1}", "http://example.org", " 007 "]
    table = Table(key="a", title="A", columns=[Column("B")], rows=[Row(n, [n]) for n in names])
    sheet = load_workbook(io.BytesIO(write(table, "xlsx")))["Scores"]
    assert list(sheet.values)[1:] == [(name, name) for name in names]


def test_xlsx_refuses_more_rows_than_a_worksheet_has():
    table = Table(key="a", title="A", columns=[Column("B")], rows=[Row("a", [1])] * 1_048_576)
    with pytest.raises(InputError, match="1,048,576 rows: download the CSV"):
        write(table, "xlsx")


def test_latex_compiles_with_names_as_text_and_the_best_in_bold(tmp_path):
    source = write(TABLE, "tex")
    text = "".join(compiled(tmp_path, source).split())
    for shown in ("=HYPERLINK(A1)", "\\input{/none}50%&$x", "[12pt]", "U+573A", "[0.700,0.900]"):
        assert shown in text
    assert source.count(rb"\textbf") == 3
    assert rb"\textbf{0.812}" in source
    assert "场".encode() in source
    assert b"-0.000" not in source.replace(b"$", b"")


def test_only_a_wide_table_spans_both_columns_of_a_paper(tmp_path):
    def table(columns):
        row = Row("centre-prior", [Estimate(0.5, 0.4, 0.6, 9)] * columns)
        return Table(key="a", title="Who wins?", columns=[Column("S")] * columns, rows=[row])

    narrow, wide = write(table(3), "tex"), write(table(6), "tex")
    assert (rb"\begin{table}" in narrow, rb"\begin{table*}" in wide) == (True, True)
    text = "".join(compiled(tmp_path, narrow, wide).split())
    assert text.count("Whowins?Method") == 2


@pytest.mark.slow
def test_a_half_chart_can_be_read_in_a_papers_column():
    chart = replace(CHART, spec=CHART.spec | {"usermeta": {"is_half": True}})
    drawing = ElementTree.fromstring(write(chart, "svg"))
    sizes = [float(size[:-2]) for text in drawing.iter() if (size := text.get("font-size"))]
    column_points = 240
    assert min(sizes) * column_points / float(drawing.get("width")) >= 6


def test_any_character_compiles(tmp_path):
    everything = " ".join(map(chr, [*range(1, 0x500), *range(0x2000, 0x2270), 0x1F600]))
    paragraph = Paragraph(key="all", title="All", text=f"{everything} Last.")
    assert "Last." in compiled(tmp_path, write(paragraph, "tex"))


def test_a_chart_comes_in_three_formats_and_keeps_its_caveat():
    words = set(ElementTree.fromstring(write(CHART, "svg")).itertext())
    assert {"<b>&'\"", "Bars (Simulated)"} <= words
    assert "Bars (Simulated)" in PdfReader(io.BytesIO(write(CHART, "pdf"))).pages[0].extract_text()
    picture = Image.open(io.BytesIO(write(CHART, "png")))
    assert picture.width > 2000
    assert picture.convert("RGBA").getpixel((0, 0)) == (255, 255, 255, 255)


def test_names_with_control_characters_are_drawn_and_stay_apart():
    names = ["Ours\x0bv2", "Ours\x0cv2", "\x00\x1b\uffff\udce9", "a\u2028b\x85\r\n"]
    bars = {"values": [{"name": name, "value": 1} for name in names]}
    chart = replace(CHART, title=names[2], spec=CHART.spec | {"data": bars})
    words = set(ElementTree.fromstring(write(chart, "svg")).itertext())
    assert {"Ours<U+000B>v2", "Ours<U+000C>v2", "<U+0000><U+001B><U+FFFF><U+DCE9>"} <= words
    assert "Ours<U+000B>v2" in PdfReader(io.BytesIO(write(chart, "pdf"))).pages[0].extract_text()
    assert Image.open(io.BytesIO(write(chart, "png"))).width > 2000
    assert "vl_convert" not in sys.modules


def test_names_with_control_characters_break_no_table_or_paragraph():
    name = "a\x0bb\uffffc\udce9"  # the last is how a file name's stray byte arrives
    table = replace(TABLE, title=name, rows=[Row(name, [1, 2, 3])])
    sheet = load_workbook(io.BytesIO(write(table, "xlsx"))).worksheets[0]
    assert sheet["A2"].value == "a<U+000B>b<U+FFFF>c<U+DCE9>"
    assert "a\x0bb\uffffc\\udce9,1,2,3" in write(table, "csv").decode()
    assert b"a bc & 1" in write(table, "tex")
    paragraph = Paragraph(key="a", title="A", text=name)
    assert write(paragraph, "txt").decode() == "a\x0bb\uffffc\\udce9\n"


@pytest.mark.parametrize("extension", Paragraph.formats)
def test_a_paragraph_keeps_its_caveats(extension):
    verdict = Paragraph(key="a", title="A", text="ft won.", caveats=["Provisional", "Ji's toolbox"])
    assert write(verdict, extension) == b"ft won. (Provisional, Ji's toolbox)\n"


def test_a_format_that_does_not_fit_is_named():
    with pytest.raises(InputError, match="csv, xlsx, tex"):
        write(TABLE, "png")


@pytest.mark.parametrize("item", [TABLE, replace(CHART, caveats=[])])
def test_an_item_comes_back_from_json(item):
    extension, stored = item.formats[0], json.loads(json.dumps(to_json(item)))
    assert write(from_json(stored), extension) == write(item, extension)
