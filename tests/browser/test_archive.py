"""A project leaves one site and arrives on an empty one, through the pages alone."""

import pytest
from playwright.sync_api import expect

from tests.support.archives import STORED, members_of
from tests.support.browser import faults_of, press


@pytest.mark.long
def test_an_archive_is_imported_and_downloaded_again(researcher, tmp_path):
    page, archive = researcher, max(STORED.glob("*/project.zip"))
    (cut := tmp_path / "cut.zip").write_bytes(archive.read_bytes()[:300_000])
    press(page, "Import a project")
    page.get_by_label("Archive", exact=True).set_input_files(cut)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("its end is missing")
    assert faults_of(page) == []
    page.get_by_label("Archive", exact=True).set_input_files(archive)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("[data-run=ft] [data-metric=auc] .value").first).to_be_visible()

    page.get_by_role("link", name="Settings").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the archive").click()
    assert download.value.suggested_filename.startswith("sample-simulated-answers-")
    sent, received = (members_of(path.read_bytes()) for path in (archive, download.value.path()))
    assert {name for name in sent if name.startswith("files/")} <= received.keys()
