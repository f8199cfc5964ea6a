"""From the field's folders to the table in a paper. Expected values are PySODMetrics'."""

import csv
import io
import json
import re

import pytest
from playwright.sync_api import expect

from pipeline.metrics.dataset import METRICS
from tests.support.browser import faults_of, press
from tests.support.latex import compiled
from tests.support.server import manage
from tests.support.sod_benchmark import STORED, lay_out

PEER = json.loads(STORED.read_text())
DATASETS = ["DES", "DUT", "SOD", "SSD"]  # no method has maps of NJU2K or NLPR
PICKED = ["f_max", "f_max_pr", "e_adaptive", "s", "mae"]


def downloaded(page, item, name):
    with page.expect_download() as download:
        page.locator(item).get_by_role("link", name=name, exact=True).click()
    return download.value.path().read_bytes()


def rows_of(file):
    return list(csv.DictReader(io.StringIO(file.decode("utf-8-sig"))))


def expected_cell(method, dataset, key):
    """The cell's LaTeX: bold if no other is better as printed, underlined if one value is."""
    printed = {
        name.split("/")[0]: f"{scores[key]:.3f}"
        for name, scores in PEER.items()
        if name.endswith(f"/{dataset}")
    }
    if method not in printed:
        return "--"
    place = sorted(set(printed.values()), reverse=key != "mae").index(printed[method])
    if place > 1 or len(printed) == 1:
        return printed[method]
    return rf"\{['textbf', 'underline'][place]}{{{printed[method]}}}"


@pytest.mark.long
def test_two_uploads_give_the_table_of_pysodmetrics_and_so_does_one_command(
    researcher, server, real_data, tmp_path
):
    page, folder = researcher, lay_out(real_data, tmp_path / "benchmark")
    project = server.api("projects/", {"name": "Benchmark"})
    page.set_viewport_size({"width": 1360, "height": 900})
    page.goto(project["page"] + "scenes/")
    press(page, "Add scenes")
    page.get_by_label("Or a folder").set_input_files(folder / "scenes")
    press(page, "Upload and preview")
    press(page, "Import 75 scenes")
    expect(page.get_by_role("button", name="Import 75 scenes")).to_have_count(0)
    server.wait_for_jobs(project["id"])
    page.goto(project["page"] + "runs/")
    press(page, "Upload maps")
    page.get_by_label("Or a folder").set_input_files(folder / "pred")
    press(page, "Upload and pair")
    press(page, "Accept")
    expect(page.get_by_role("link", name="PD-Net")).to_be_visible()
    server.wait_for_jobs(project["id"])

    page.get_by_role("link", name="Dashboard").click()
    expect(page.locator("#ranking [scope=colgroup]")).to_contain_text(DATASETS)
    expect(page.locator(".questions a")).to_have_text(["Ranking", "Curves", "Explorer", "Publish"])
    page.get_by_text("Choose columns").click()
    for box in page.locator("#choose-columns [type=checkbox]").all():
        box.set_checked(box.get_attribute("value") in [*PICKED, "intervals", "badges", "notes"])
    with page.expect_navigation():
        press(page, "Show")
    expect(page.locator("#ranking :is(.interval, .badge)")).to_have_count(0)
    assert faults_of(page) == []
    source = downloaded(page, "#ranking", "LaTeX")
    assert re.findall(r"\\multicolumn\{5\}\{c\}\{(\w+)\}", source.decode()) == DATASETS
    body = source.decode().split("\\midrule\n")[1].split("\\bottomrule")[0]
    rows = [line.removesuffix(r" \\").split(" & ") for line in body.splitlines()]
    assert [row[0] for row in rows] == page.locator("#ranking tbody th").all_inner_texts()
    assert {method: cells for method, *cells in rows} == {
        method: [expected_cell(method, dataset, key) for dataset in DATASETS for key in PICKED]
        for method in {name.split("/")[0] for name in PEER}
    }
    assert "PiCANet" in compiled(tmp_path, source, options="twocolumn")

    everything = (
        f"/api/v1/projects/{project['id']}/reports/ranking/ranking.csv?all=true&hide=nothing"
    )
    unrounded = {row["Method"]: row for row in rows_of(page.request.get(everything).body())}
    for name, scores in PEER.items():
        method, dataset = name.split("/")
        keys = scores.keys() - {"images"}
        ours = {key: float(unrounded[method][f"{dataset} {METRICS[key].label}"]) for key in keys}
        ours["images"] = int(unrounded[method][f"{dataset} MAE n"])
        assert ours == pytest.approx(scores, abs=1e-6), name

    page.get_by_role("link", name="Curves").click()
    lines = page.locator("#precision-recall-SOD .mark-line path")
    expect(lines).to_have_count(4)
    page.locator("#f-curve-SOD").get_by_role("checkbox", name="DSS").uncheck()
    expect(lines).to_have_count(3)
    points = rows_of(downloaded(page, "#f-curve-SOD", "CSV"))
    peaks = {row["Method"]: 0.0 for row in points}
    for row in points:
        peaks[row["Method"]] = max(peaks[row["Method"]], float(row["F"]))
    assert peaks == pytest.approx(
        {name: PEER[f"{name}/SOD"]["f_max"] for name in ("AFNet", "Amulet", "PiCANet")}, abs=1e-6
    )

    folders = ["--truth", folder / "scenes" / "gt", "--maps", folder / "pred"]
    ended = manage(server.data, "score", *folders, "--columns", *PICKED, "--out", tmp_path / "out")
    assert ended.returncode == 0, ended.stderr
    plain = re.sub(r" \{\\scriptsize \(n = \d+\)\}", "", (tmp_path / "out/table.tex").read_text())
    assert plain == source.decode()
